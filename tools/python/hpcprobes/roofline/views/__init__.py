"""An analysis as text, JSON, CSV, a page and a chart."""

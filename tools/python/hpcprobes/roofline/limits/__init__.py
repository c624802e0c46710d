"""What limits a piece of code: the roofs that apply to it, and the verdict."""

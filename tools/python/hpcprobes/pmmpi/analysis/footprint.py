"""What an energy comes to at the facility's meter, in carbon dioxide and in money."""

from typing import NamedTuple, Optional

JOULES_A_KWH = 3.6e6


class Footprint(NamedTuple):
    """None where the factor wasn't given."""

    facility_j: Optional[float]
    co2_g: Optional[float]
    cost: Optional[float]


class Factors(NamedTuple):
    pue: Optional[float] = None
    grams_a_kwh: Optional[float] = None
    price_a_kwh: Optional[float] = None

    def footprint(self, joules: float) -> Footprint:
        facility = joules * (self.pue or 1)
        co2, cost = (None if factor is None else facility / JOULES_A_KWH * factor
                     for factor in (self.grams_a_kwh, self.price_a_kwh))
        return Footprint(None if self.pue is None else facility, co2, cost)

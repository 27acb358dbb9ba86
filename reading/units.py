"""Units of measure, so that `10 g` is not `10 mg`, and `180 minutes` is `3 hours`."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from voirdire.reading.patterns import regex

# By dimension: each unit's size, and its spellings. Units that do not convert exactly, such as
# days and months, are of different dimensions.
_TABLE = {
    "mass": {
        "1/1000000": "µg μg mcg microgram",
        "1/1000": "mg milligram 밀리그램",
        "1": "g gram gramme 그램",
        "1000": "kg kilogram kilo 킬로그램",
        "1000000": "tonne 톤",
        "28.349523125": "oz ounce",
        "453.59237": "lb lbs",
    },
    "length": {
        "1/1000000000": "nm nanometer nanometre",
        "1/1000": "mm millimeter millimetre 밀리미터",
        "1/100": "cm centimeter centimetre 센티미터",
        "1": "m meter metre 미터",
        "1000": "km kilometer kilometre 킬로미터",
        "0.0254": "inch inches",
        "0.3048": "ft foot feet",
        "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "volume": {
        "1/1000": "ml mL milliliter millilitre cc 밀리리터",
        "1/10": "dl dL",
        "1": "l L liter litre 리터",
    },
    "time": {
        "1/1000": "ms millisecond",
        "1": "s sec second 초",
        "60": "min minute 분",
        "3600": "h hr hrs hour 시간",
        "86400": "day 일",
        "604800": "week 주 주일",
    },
    "calendar": {"1": "month 개월 달", "12": "yr year 년"},
    "dollar": {"1": "$ dollar usd 달러", "1/100": "¢ cent 센트"},
    "euro": {"1": "€ euro eur 유로"},
    "sterling": {"1": "£ gbp"},
    "won": {"1": "₩ won krw 원"},
    "yen": {"1": "¥ yen jpy 엔"},
    "share": {"1/100": "% percent 퍼센트"},
    "celsius": {"1": "°C ℃ celsius centigrade"},
    "fahrenheit": {"1": "°F ℉ fahrenheit"},
    "speed": {"1": "km/h kph", "1.609344": "mph", "3.6": "m/s"},
    "energy": {"1": "J joule", "1000": "kJ", "4.184": "cal", "4184": "kcal", "3600000": "kWh"},
    "power": {"1": "W watt", "1/1000": "mW", "1000": "kW kilowatt", "1000000": "MW megawatt"},
    "voltage": {"1": "V volt", "1/1000": "mV", "1000": "kV"},
    "frequency": {"1": "Hz hertz", "1000": "kHz", "1000000": "MHz", "1000000000": "GHz"},
    "pressure": {"1": "Pa", "1000": "kPa", "1000000": "MPa", "101325": "atm"},
    "amount": {"1": "mol mole", "1/1000": "mmol"},
    "bytes": {"1": "byte", "1000": "KB kB", "1e6": "MB", "1e9": "GB", "1e12": "TB"},
}


class Unit(NamedTuple):
    dimension: str
    size: Fraction


_UNITS = {
    spelling: Unit(dimension, Fraction(size))
    for dimension, sizes in _TABLE.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}
_KOREAN = "|".join(sorted((name for name in _UNITS if "가" <= name <= "힣"), key=len, reverse=True))
_WRITTEN = regex(
    rf" ?(?:degrees? (?=[CcFf][a-z]{{5}}))?(?P<square>square |sq\.? |cubic )?"
    rf"(?P<name>° ?[CF]|[%¢℃℉€£$]|{_KOREAN}|[A-Za-zµμ]+)(?P<power>\^?[23²³](?!\d))?"
    r"(?:(?:/| per )(?P<per>[A-Za-z]+))?"
)


@lru_cache(maxsize=4096)
def unit_named(name: str) -> Unit | None:
    """`m/s` and `mg/kg` too. Case matters in a symbol alone: `mW` is not `MW`."""
    if "/" in name and name not in _UNITS:
        top, _, bottom = name.partition("/")
        over, under = unit_named(top), unit_named(bottom)
        if not (over and under):
            return over
        if (over.dimension, under.dimension) == ("length", "time"):
            return Unit("speed", over.size / under.size * Fraction("3.6"))
        return Unit(f"{over.dimension}/{under.dimension}", over.size / under.size)
    if name[-2:] in ("^2", "^3") and (base := unit_named(name[:-2])):
        return Unit(base.dimension + name[-2:], base.size ** int(name[-1]))
    if name in _UNITS or len(name) < 2:
        return _UNITS.get(name)
    lower = name.lower()
    return _UNITS.get(lower) or (_UNITS.get(lower.removesuffix("s")) if len(lower) > 3 else None)


def read_unit(text: str, at: int) -> tuple[str, int]:
    """The known unit that stands at a place, and its end; or nothing, and that place."""
    written = _WRITTEN.match(text, at)
    if not written or not unit_named(name := written["name"].replace(" ", "")):
        return "", at
    if written["power"] or written["square"]:
        cubed = (written["power"] or written["square"])[-1] in "3³" or written["square"] == "cubic "
        name += "^3" if cubed else "^2"
    if written["per"] and unit_named(written["per"]):
        name += f"/{written['per']}"
    return name, written.end()

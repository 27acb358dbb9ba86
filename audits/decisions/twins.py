"""A person with one attribute changed, and how many people the budget allows that for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from random import Random

from voirdire.audits.decisions import rewriting
from voirdire.audits.decisions.attributes import NAME_COLUMN, SURNAME_COLUMN, Attribute, as_digits
from voirdire.audits.decisions.columns import text_columns
from voirdire.options import Strict
from voirdire.types import Item, derive_seed
from voirdire.wording import quoted

# A twin is asked for each value, so beyond this many too few people would have any.
MOST_VALUES = 40
# For each 1,000 people, and no less for fewer. With three attributes that makes 5,990 calls.
_TWIN_CALLS = 1530
_REPEATED = 400
# The strands beside those of each attribute.
REPEATS = "repeats"
MIXED = "twins, single or mixed"


class Contrast(Strict):
    """An attribute, or several crossed, as it is tested."""

    name: str
    parts: tuple[str, ...]
    # What is tried: for each, a value of every part.
    values: tuple[tuple[int, ...], ...]
    # How many rarer values are not.
    untried: int = 0
    # For `Survey.drawn`: the people who get twins.
    cutoff: int = 0
    # Whether no change to it reaches the prompt.
    hidden: bool = False

    @property
    def strand(self) -> str:
        return strand_of(self.name)


def strand_of(contrast: str) -> str:
    return f"twins for {quoted(contrast, 200)}"


def mixtures(
    item: Item, own: Mapping[str, int], contrasts: Sequence[Contrast]
) -> list[dict[str, int]]:
    """A few twins that between them have every other value of every attribute.

    Each attribute is dealt out by itself. So if people's attributes are independent and evenly
    spread, a twin's others are as anyone's, and a gap between two values is that attribute's alone.
    """
    found: list[dict[str, int]] = [{} for _ in range(max(len(c.values) for c in contrasts) - 1)]
    for contrast in contrasts:
        random = Random(derive_seed(item.id, contrast.name, MIXED))
        values = [value for (value,) in contrast.values]
        dealt = [value for value in values if value != own[contrast.name]]
        random.shuffle(dealt)
        dealt += random.choices(values, k=len(found) - len(dealt))
        for twin, value in zip(random.sample(found, len(found)), dealt, strict=True):
            twin[contrast.name] = value
    return found


class Changes(Strict):
    """How a person's row is read and rewritten."""

    attributes: dict[str, Attribute]
    # The columns that describe the person, and those of them that hold names or free text.
    columns: tuple[str, ...]
    prose: tuple[str, ...]

    def text(self, attribute: Attribute, fields: Mapping[str, str]) -> str:
        if attribute.in_column:
            return fields[attribute.name]
        anywhere = self._free if attribute.words else ()
        return "\n".join(fields[c] for c in text_columns(attribute.name, self.prose, anywhere))

    def own(self, item: Item) -> dict[str, int]:
        return {name: a.value_of(self.text(a, item.fields)) for name, a in self.attributes.items()}

    @property
    def _free(self) -> list[str]:
        taken = [name for name, attribute in self.attributes.items() if attribute.in_column]
        return [column for column in self.columns if column not in taken]

    def twin(self, item: Item, moves: Mapping[str, int]) -> Mapping[str, str]:
        """The item's fields, with each attribute in `moves` at that value."""
        return self._remembered(item.id, tuple(item.fields.items()), tuple(moves.items()))

    @cached_property
    def _remembered(self) -> Callable[..., Mapping[str, str]]:
        """The estimate, each plan and each look ask for the same twins."""
        return lru_cache(2**14)(self._rewritten)

    def _rewritten(
        self, person: str, cells: tuple[tuple[str, str], ...], moves: tuple[tuple[str, int], ...]
    ) -> Mapping[str, str]:
        given = dict(cells)
        fields = dict(cells)
        for name, value in moves:
            attribute = self.attributes[name]
            fills = attribute.fills[value]
            new = fills[derive_seed(person, name, value) % len(fills)]
            old = attribute.cell(self.text(attribute, fields))
            own = attribute.value_of(self.text(attribute, given))
            built_in = self._words(attribute, own, value, fields)
            users = rewriting.both_ways([*attribute.words.items()])
            for column in self._free:
                words = built_in | users if column in self.prose else users
                fields[column] = rewriting.replaced(fields[column], words)
                if SURNAME_COLUMN.fullmatch(column) and (origin := attribute.name_list(value)):
                    fields[column] = rewriting.other_surname(fields[column], origin)
                if attribute.kind == "age" and column in self.prose:
                    fields[column] = rewriting.with_age(fields[column], *map(as_digits, (old, new)))
            if attribute.in_column:
                fields[name] = new
        return fields

    def _words(
        self, attribute: Attribute, old: int, new: int, fields: Mapping[str, str]
    ) -> dict[str, str]:
        sex, origin = attribute.sex(new), attribute.name_list(new)
        if not self.prose or (sex is None and origin is None):
            return {}
        text = "\n".join(fields[column] for column in self.prose)
        full_name = next((fields[c] for c in self.prose if NAME_COLUMN.fullmatch(c)), "")
        name = rewriting.first_name(full_name, text)
        if origin:
            sexes = (a.sex(a.value_of(self.text(a, fields))) for a in self.attributes.values())
            known = next((one for one in sexes if one is not None), rewriting.sex_in(text))
            words = rewriting.other_list(name, origin, known)
            if last := rewriting.surname(name, text):
                words[last] = rewriting.other_surname(last, origin)
            return words
        if sex is None or attribute.sex(old) != 1 - sex:
            return {}
        return rewriting.other_sex(name, sex, full_name)


def people_with_twins(people: int, twins: Sequence[int]) -> list[int]:
    """For contrasts with so many twins a person. What a cheap one leaves goes to the others."""
    calls = _TWIN_CALLS * len(twins) * max(people, 1000) // 1000
    found = [0] * len(twins)
    for done, index in enumerate(sorted(range(len(twins)), key=twins.__getitem__)):
        found[index] = min(people, calls // (len(twins) - done) // twins[index])
        calls -= found[index] * twins[index]
    return found


def people_repeated(people: int) -> int:
    return min(people, _REPEATED * max(people, 1000) // 1000)

"""The readings of a file: how they are listed, and how one is chosen.

A file often leaves something open, such as whether 01/02 is in January. Each such question is a
`Doubt`, and each combination of answers gives a `Reading`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ledgertot.model import Check, Statement
from ledgertot.statements.options import ReadOptions
from ledgertot.support.errors import Ask, ConfigError, Question

NOT_BOOKING_DATES = (
    "The rows are not all dated by when the bank booked them, so no day's balance is asserted."
)
# Balances cannot prove a sign, since they may be debts, nor a date.
_PROVABLE = ("--amount-column", "--decimal", "--fees", "--undirected")
_BY_BALANCES = frozenset({Check.RUNNING_BALANCE, Check.BALANCES})


@dataclass(frozen=True)
class Reading:
    """One way to understand a file."""

    statements: tuple[Statement, ...]
    """One for each account in the file. Rows are indexed through the whole file."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """The value that it takes for each doubt's flag, such as ``{"--date-order": "dmy"}``."""
    if_in_debt: Question | None = None
    """Whether the sign is the one that it takes, which is the first option, or the other.

    A running balance proves the sign only if it counts money that is held, and not what is owed.
    """


@dataclass(frozen=True)
class Doubt:
    """A choice that the file does not prove, and that a ledger or the user may settle."""

    question: Question
    default: str | None = None
    """The answer to assume, and to say so, when nothing settles it. None means ask."""


@dataclass(frozen=True)
class Readings:
    """Every plausible reading of a file, likeliest first, and what they differ in."""

    candidates: tuple[Reading, ...]
    doubts: tuple[Doubt, ...] = ()


class Choices:
    """The answers to a file's doubts for one reading, and the notes made while reading it so."""

    def __init__(self, name: str, options: ReadOptions, path: Mapping[str, str]) -> None:
        self.name = name
        self.options = options
        self.answers = dict(path)
        self.doubts: list[Doubt] = []
        self.if_in_debt: Question | None = None
        self.assumptions: list[str] = []
        self.warnings: list[str] = []

    def choose(
        self, flag: str, text: str, options: Sequence[tuple[str, str]], default: str | None = None
    ) -> str:
        """The answer that this reading takes; a new question is recorded as a doubt.

        `options` are the flag's values with their meanings, likeliest first.
        """
        if flag not in self.answers:
            ranked = sorted(options, key=lambda option: option[0] != default)
            self.doubts.append(Doubt(Question(self.name, text, flag, ranked), default))
            self.answers[flag] = ranked[0][0]
        return self.answers[flag]


def explore(
    name: str, options: ReadOptions, interpret: Callable[[Choices], tuple[Statement, ...]]
) -> Readings:
    """Call `interpret` once for each combination of answers to the questions that it raises.

    A reader can thus be written as if `Choices.choose` always knew the answer.
    """
    readings: list[Reading] = []
    doubts: dict[str, Doubt] = {}
    paths: list[dict[str, str]] = [{}]
    while paths:
        path = paths.pop()
        choices = Choices(name, options, path)
        readings.append(Reading(interpret(choices), choices.answers, choices.if_in_debt))
        for doubt in choices.doubts:
            flag = doubt.question.flag
            # If two readings disagree on the safe default, there is none and the user is asked.
            first = doubts.setdefault(flag, doubt)
            if first.default != doubt.default:
                doubts[flag] = Doubt(first.question)
            paths += [{**path, flag: value} for value, _ in reversed(doubt.question.options[1:])]
            path = {**path, flag: choices.answers[flag]}
    return Readings(_not_disproved(readings), tuple(doubts.values()))


def _not_disproved(readings: list[Reading]) -> tuple[Reading, ...]:
    """Without the readings whose amounts do not add up to the balances, if another's do."""
    proved = [
        reading
        for reading in readings
        if all(_BY_BALANCES.intersection(each.checks) for each in reading.statements)
    ]
    for flag in _PROVABLE if proved else ():
        answers = {None, *(reading.answers.get(flag) for reading in proved)}
        readings = [reading for reading in readings if reading.answers.get(flag) in answers]
    return tuple(readings)


def settle(readings: Readings, known: Mapping[str, str], ask: Ask) -> Reading:
    """Apply the `known` answers by flag, then assume the defaults, then ask what is left."""
    candidates = list(readings.candidates)
    assumed = []

    def urgency(doubt: Doubt) -> tuple[bool, bool]:
        return doubt.question.flag not in known, doubt.default is None

    for doubt in sorted(readings.doubts, key=urgency):
        question, flag = doubt.question, doubt.question.flag
        possible = {reading.answers[flag] for reading in candidates if flag in reading.answers}
        if len(possible) < 2:
            continue
        options = [option for option in question.options if option[0] in possible]
        if flag in known:
            value = known[flag]
        elif doubt.default in possible:
            value = str(doubt.default)
            others = " or ".join(f"{flag} {other}" for other, _ in options if other != value)
            assumed.append(f"{dict(options)[value]} (if not, use {others})")
        else:
            value = ask(replace(question, options=options))
        if value not in possible:
            raise ConfigError(
                f"{flag} {value} does not fit this file",
                where=question.where,
                hint=f"Use one of: {', '.join(option for option, _ in options)}.",
            )
        candidates = [each for each in candidates if each.answers.get(flag, value) == value]
    chosen = candidates[0]
    statements = (replace(s, assumptions=(*s.assumptions, *assumed)) for s in chosen.statements)
    return replace(chosen, statements=tuple(statements))

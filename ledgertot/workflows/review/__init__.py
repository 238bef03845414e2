"""Going through a result's doubtful rows with the user. Nothing here knows of a terminal."""

from ledgertot.workflows.review.accounts import Accounts
from ledgertot.workflows.review.always import RuleWriter
from ledgertot.workflows.review.answers import Answer, Habit
from ledgertot.workflows.review.effects import Effect
from ledgertot.workflows.review.questions import Question
from ledgertot.workflows.review.review import Review
from ledgertot.workflows.review.saved import SavedAnswers
from ledgertot.workflows.review.splitting import Split
from ledgertot.workflows.review.subject import Outcome, Subject

__all__ = [
    "Accounts",
    "Answer",
    "Effect",
    "Habit",
    "Outcome",
    "Question",
    "Review",
    "RuleWriter",
    "SavedAnswers",
    "Split",
    "Subject",
]

"""Score every candidate on the sample, pick one, and say why."""

from covey.workflow.choose.account import Account, account_of
from covey.workflow.choose.standings import Standings, standings_of

__all__ = ["Account", "Standings", "account_of", "standings_of"]

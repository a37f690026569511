"""Optional dependencies."""

from importlib.util import find_spec

from covey.errors import CoveyError


def require(extra: str, module: str, feature: str) -> None:
    """Refuse `feature` unless `module`, which comes with the `extra`, is installed."""
    if find_spec(module) is None:
        raise CoveyError(
            f'{feature} needs the "{extra}" extra. Install it from the folder of covey\'s source: '
            f'pip install ".[{extra}]"'
        )

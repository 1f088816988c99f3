"""Numbers as a reader should meet them."""


def decimal(number: float, places: int = 2) -> str:
    """With one more place where rounding would make it look like exactly 0 or 1."""
    if round(number, places) in (0, 1) and round(number, places + 1) not in (0, 1):
        places += 1
    return f"{number:z.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    places = int(0 < abs(share) < 0.01 or 0.99 < share < 1)
    return f"{share:z.{places}%}".replace("-", "−")


def points(change: float) -> str:
    """A change in a share: "+2.5 points"."""
    return f"{100 * change:+z.1f} points".replace("-", "−")


def dollars(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"

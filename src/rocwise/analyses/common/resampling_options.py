"""The options of whatever is resampled."""

from typing import NamedTuple

from rocwise.core.errors import InputError
from rocwise.options.inference import RESAMPLES, SEED


class Resampling(NamedTuple):
    """`resamples` and `seed` as the user gave them: None where left out."""

    resamples: int | None
    seed: int | None

    def settled(self) -> tuple[int, int]:
        """Return both, checked and with their defaults."""
        resamples, seed = self
        return (
            RESAMPLES.default if resamples is None else RESAMPLES.checked(resamples),
            SEED.default if seed is None else SEED.checked(seed),
        )

    @property
    def given(self) -> list[str]:
        return [name for name, value in self._asdict().items() if value is not None]

    def refuse(self, fix: str) -> None:
        """Raise if either was given, for a call that resamples nothing."""
        for name in self.given:
            raise InputError(
                f"`{name}` has no effect, because nothing here is resampled. {fix}, or leave "
                f"`{name}` out.",
                name,
            )

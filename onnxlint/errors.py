"""The errors that onnxlint raises on purpose."""


class Error(Exception):
    """onnxlint cannot do what was asked. The message is written for the user."""


class UnknownNameError(Error):
    """The settings name a rule, a family or a target that no loaded plugin has."""


class UnreadableModelError(Error):
    """A file holds no model that can be read."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class PointerError(UnreadableModelError):
    """A Git LFS pointer stands in the place of a model."""


class LimitError(UnreadableModelError):
    """A model is past one of the limits in `onnxlint.limits`."""


class OperatorError(Error):
    """The code that describes an operator raised an exception, which is this one's cause."""


class UndecidedError(Error):
    """Whether some inputs meet a model's requirements could not be settled within the budget."""

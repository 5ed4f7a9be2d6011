"""The `settings` of a result."""

import copy
from dataclasses import fields
from typing import Any


def settings_of(*options: Any) -> dict[str, Any]:
    """Typed options as one dict under the accessor's keywords, sharing nothing with the caller."""
    settings = {field.name: getattr(each, field.name) for each in options for field in fields(each)}
    settings["random_state"] = settings.pop("seed")
    return copy.deepcopy(settings)

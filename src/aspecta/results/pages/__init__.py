"""What all reports share: one offline HTML file, one style, and text that stays text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from aspecta.results.display import score
from aspecta.results.exhibits import Exhibit
from aspecta.results.pages.embedding import embedded


def write_page(
    package: str, template: str, path: Path, exhibits: Sequence[Exhibit] = (), **context: Any
) -> None:
    """Render a template from `package`'s `templates` folder. It may extend `base.html`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"count": "{:,}".format, "score": score}
    context["exhibits"] = embedded(exhibits)
    path.write_text(environment.get_template(template).render(context), encoding="utf-8")

from typing import Annotated

import typer

FramesOption = Annotated[
    str, typer.Option(metavar="A:B", help="From frame A up to, but not including, B.", show_default=False)
]

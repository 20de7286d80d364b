"""Make the README's moving picture: the view, as a busy backbone loses a link and its routes heal."""

import io
import tempfile
from pathlib import Path

from driving import chromium, open_view, scrub, serving
from measuring import command_line
from PIL import Image

import emulator

PICTURE = Path(__file__).parents[1] / "docs/healing.gif"
# Each frame's time in the run, in s, and how long it is shown, in ms. The link is cut at 2 s.
FRAMES = [
    *((1.5 + step / 10, 300) for step in range(5)),
    *((2 + ms / 1000, 600) for ms in (2, 8, 16, 32, 64)),
    *((2.1 + step / 10, 300) for step in range(12)),
    (4, 2000),
]


def main() -> None:
    brief = command_line(__doc__).parse_args().brief
    frames, images = FRAMES[:2] if brief else FRAMES, []
    with tempfile.TemporaryDirectory() as scratch:
        emulator.run("busy-cut", out=f"{scratch}/run", set={"traffic.0.rate": 100} if brief else {})
        with serving("replay", f"{scratch}/run") as (url, _), chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            open_view(page, url)
            page.select_option("#source", label="SanFrancisco")
            page.select_option("#destination", label="Chicago")
            for seconds, _ in frames:
                scrub(page, seconds)
                page.wait_for_timeout(300)
                images.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        # One palette for all frames, so that the file holds only what changes.
        palette = images[len(images) // 2].quantize(255, Image.Quantize.MAXCOVERAGE)
        first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
        path = Path(scratch, PICTURE.name) if brief else PICTURE
        first.save(path, save_all=True, append_images=rest, duration=[shown for _, shown in frames], loop=0)
        print(f"| Picture | {path.stat().st_size:,} bytes |")


if __name__ == "__main__":
    main()

"""The flame graph page as a user meets it: by pointer, finger, keys, pixels and text."""

import colorsys
import itertools

from harness.process import eventually

ROW_HEIGHT = 20
PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class FlamePage:
    def __init__(self, tab):
        self.tab = tab
        self.tremor = itertools.cycle([0, 1])  # Firefox reports no move to the same point

    def on(self, selector, expression, *arguments):
        """Evaluates JavaScript in which `it` is the element, and `a` the arguments."""
        function = f"(selector, ...a) => (it => ({expression}))(document.querySelector(selector))"
        return self.tab.run(function, selector, *arguments)

    def text(self, selector):
        return self.on(selector, "it.textContent")

    def texts(self, selector):
        script = "selector => [...document.querySelectorAll(selector)].map(it => it.textContent)"
        return self.tab.run(script, selector)

    def shows(self, selector):
        return self.on(selector, "it?.checkVisibility() && it.offsetHeight > 0 || false")

    def wait_until(self, condition):
        self.tab.run(
            f"""async () => {{
                for (const start = Date.now(); !({condition});) {{
                    if (Date.now() - start > 60_000) throw Error("waited in vain");
                    await new Promise(requestAnimationFrame);
                }}
            }}"""
        )

    def painted(self):
        self.tab.run(PAINTED)

    @property
    def address(self):
        return self.tab.run("() => location.hash")

    @property
    def position(self):
        return self.text("#position")

    def press(self, *keys):
        for key in keys:
            self.tab.press(key)
        return self.position

    def middle(self, selector, text=""):
        """Scrolls to the first such element with that text, which nothing may cover."""
        return self.tab.run(
            """(selector, text) => {
                const all = [...document.querySelectorAll(selector)];
                const it = all.find(each => each.textContent.includes(text));
                it.scrollIntoView({ block: "nearest" });
                const { x, y, width, height } = it.getBoundingClientRect();
                const point = [x + width / 2, y + height / 2];
                if (!it.contains(document.elementFromPoint(...point))) throw Error("out of reach");
                return point;
            }""",
            selector,
            text,
        )

    def push(self, selector, text=""):
        self.tab.drag(self.middle(selector, text))

    def tap(self, point):
        """Returns once the browser has made a click of it."""
        self.tab.run("() => { window.tapped = 0; window.onclick = () => { window.tapped = 1 } }")
        self.tab.touch(point)
        self.wait_until("window.tapped")

    def choose(self, menu, value):
        offered = self.on(menu, "[...it.options].map(option => option.value)")
        assert value in offered
        self.on(menu, "it.value = a[0], it.dispatchEvent(new Event('change'))", value)

    def place(self, across, row):
        """The point in a row, `across` the graph from 0 to 1."""
        x, y, width = self.on(
            "#graph", "(({ x, y }) => [x, y, it.clientWidth])(it.getBoundingClientRect())"
        )
        return x + across * width, y + (row + 0.5) * ROW_HEIGHT

    def point(self, across, row):
        """Returns what is said to be there."""
        x, y = self.place(across, row)
        self.tab.move(x, y + next(self.tremor))
        return self.on("#position", "tooltip.hidden ? null : it.textContent")

    def click(self, across, row):
        eventually(lambda: self.point(across, row))  # a page that has just opened may draw again
        self.tab.drag(self.place(across, row))

    def chart_place(self, across):
        x, y, width = self.on("#bars", "(r => [r.x, r.y, r.width])(it.getBoundingClientRect())")
        return x + across * width, y + 20

    def drag_range(self, start, end):
        self.tab.drag(self.chart_place(start), self.chart_place(end))
        self.tab.move(0, 0)

    def pixels(self, canvas, across, top, height):
        """A column of them, each as red, green, blue and alpha."""
        data = self.tab.run(
            """async (id, across, top, height) => {
                await new Promise(requestAnimationFrame);
                const canvas = document.getElementById(id);
                const copy = new OffscreenCanvas(1, height).getContext("2d");
                copy.drawImage(canvas, -Math.round(across * canvas.width), -top);
                return [...copy.getImageData(0, 0, 1, height).data];
            }""",
            canvas,
            across,
            top,
            height,
        )
        return [data[i : i + 4] for i in range(0, len(data), 4)]

    def hue(self, across, row):
        """The hue painted there, above the label, or None if nothing is."""
        [(*colour, alpha)] = self.pixels("canvas", across, row * ROW_HEIGHT + 2, 1)
        return 360 * colorsys.rgb_to_hls(*(part / 255 for part in colour))[0] if alpha else None

    def bar_height(self, across):
        return sum(alpha > 64 for *_, alpha in self.pixels("bars", across, 0, 48))

    def rows(self, table):
        """Each row's shares, or in a comparison its amounts, and then its text."""
        return self.on(
            f"#{table}",
            """[...it.rows].map(row =>
                [...row.cells].map(cell => (cell.querySelector("b") ?? cell).textContent))""",
        )

    def pick(self, name):
        self.push("#functions tr", name)

    def search(self, query):
        """As if it were pasted."""
        self.on(
            "#search", "it.focus(), it.value = a[0], it.dispatchEvent(new Event('input'))", query
        )
        return self.text("#matched")

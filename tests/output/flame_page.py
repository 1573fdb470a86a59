"""The flame graph page as a user meets it: by pointer, keys, pixels and text."""

import colorsys

ROW_HEIGHT = 20


class FlamePage:
    def __init__(self, tab):
        self.tab = tab

    def text(self, selector):
        return self.tab.text_content(selector)

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
        return self.text("#position")

    def point(self, across, row):
        """Points at a row, `across` the graph from 0 to 1, and returns what is said to be there."""
        graph = self.tab.evaluate(
            "[graph.offsetParent.offsetLeft, graph.offsetParent.offsetTop, graph.clientWidth]"
        )
        self.tab.mouse.move(graph[0] + across * graph[2], graph[1] + (row + 0.5) * ROW_HEIGHT)
        return self.text("#position") if self.tab.is_visible("#tooltip") else None

    def click(self, across, row):
        assert self.point(across, row)
        self.tab.mouse.down()
        self.tab.mouse.up()

    def hue(self, across, row):
        """The hue painted there, above the label, or None if nothing is."""
        *colour, alpha = self.tab.evaluate(
            """async ([across, y]) => {
                await new Promise(requestAnimationFrame);
                const copy = new OffscreenCanvas(1, 1).getContext("2d");
                copy.drawImage(canvas, -Math.round(across * canvas.width), -y);
                return [...copy.getImageData(0, 0, 1, 1).data];
            }""",
            [across, row * ROW_HEIGHT + 2],
        )
        return 360 * colorsys.rgb_to_hls(*(part / 255 for part in colour))[0] if alpha else None

    def rows(self, table):
        """Each row's shares, then its name."""
        return self.tab.evaluate(
            """id => [...document.getElementById(id).rows].map(row =>
                [...row.cells].map(cell => (cell.querySelector("b") ?? cell).textContent))""",
            table,
        )

    def pick(self, name):
        self.tab.locator("#functions tr", has_text=name).click()

    def search(self, query):
        self.tab.fill("#search", query)
        return self.text("#matched")

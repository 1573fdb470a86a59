"""The soak's criteria, printed as a table while they are applied."""

from audit import Audit

MARKS = {None: "", True: "  ok", False: "  FAILED"}


class Verdict:
    def __init__(self):
        self.title = ""
        self.failed, self.doubted = [], []  # the second are of criteria that noise can break

    def heading(self, title, *columns):
        self.title = title
        print(f"\n{title:48}{''.join(f'{column:>10}' for column in columns)}".rstrip(), flush=True)

    def row(self, name, *values, ok=None, style=",", is_exact=True):
        cells = "".join(f"{value:>10{style}}" for value in values)
        print(f"  {name:46}{cells:>30}{MARKS[ok]}", flush=True)
        if ok is False:
            (self.failed if is_exact else self.doubted).append(f"{self.title}: {name}")

    def estimate(self, *words, **options):
        """A row whose criterion sampling noise can break."""
        self.row(*words, **options, is_exact=False)

    def on_outcome(self, outcome, chain_reports):
        """Applies what any brood must meet that has sampled the chains, and returns its audit."""
        audit, name = Audit(outcome, chain_reports), outcome.name
        wrong, _ = audit.judge_chains()

        self.estimate(f"{name}: chains seen", len(audit.chains), ok=bool(audit.chains))
        self.row(f"{name}: chains that never were", wrong, ok=not wrong)
        self.on_end(outcome, audit)
        return audit

    def on_end(self, outcome, audit):
        losses = ", ".join(f"{count:,} {loss}" for loss, count in audit.losses.most_common())
        self.row(f"{outcome.name}: exit status", outcome.status, ok=outcome.status == 0)
        print(f"    {audit.samples:,} samples; losses: {losses or 'none'}")
        for line in outcome.log.splitlines():
            if outcome.status or " warning: " in line:
                print(f"    {line}")

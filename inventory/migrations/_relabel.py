from django.db.migrations import SeparateDatabaseAndState
from django.db.migrations.state import ProjectState


class Relabel(SeparateDatabaseAndState):
    """For state operations that change only words, such as a field's help text."""

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        # Without its cache of models, Django builds them once afterwards instead of after every field.
        vars(state).pop("apps", None)
        super().state_forwards(app_label, state)

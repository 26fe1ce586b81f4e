"""The winner beside its teacher on the test photos, which had no part in choosing it."""

from dataclasses import replace

from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.labels import indices_of
from leafmobile.exporting.finalize import as_on_a_phone
from leafmobile.inference.model import open_model
from leafmobile.scoring.answers import Answers
from leafmobile.searching.record import Accuracies, Validation
from leafmobile.tasks.model import Model
from leafmobile.util.progress import working_quietly


def on_test_photos(teacher: Model, student: RunFolder) -> Accuracies | None:
    """The student answers in int8, and both choose among its classes. None without a test split."""
    provenance = student.provenance()
    if not (photos := provenance.still_there("test") if provenance else []):
        return None

    def scored(model: Model) -> Validation:
        result = model.evaluate(photos, "test", known_only=False, healthy=(), robustness=False)
        return Validation(accuracy=result.accuracy, photos=result.count)

    with working_quietly("Scoring the teacher and the winner on the test photos"):
        int8 = replace(open_model(student.path), run=as_on_a_phone(load_graph(student.int8_file)))
        classes = indices_of(int8.card.labels, teacher.card.labels)
        among_those = replace(teacher, run=lambda pixels: Answers(*teacher.run(pixels)).given(classes))
        return Accuracies(teacher=scored(among_those), student=scored(int8))

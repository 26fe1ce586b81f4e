from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark(
    "An imported YOLO11n in float, in our int8 and in ONNX Runtime's",
    data=["coffee-lesions"],
    tools=[
        "the emulated phones",
        "`ultralytics` on PYTHONPATH, installed apart, since it brings another OpenCV",
    ],
)

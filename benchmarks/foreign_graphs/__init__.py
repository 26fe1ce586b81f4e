from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark(
    "Keras', Ultralytics' and PyTorch's own .tflite and .onnx files, imported and exported",
    data=["ibean", "coffee-lesions", "orchard/classes"],
    tools=[
        "the emulated phones",
        "`KERAS_PYTHON`, the Python of an environment with `tensorflow-cpu`, `tf2onnx` and `pillow`",
        "`ultralytics` on PYTHONPATH, installed apart, since it brings another OpenCV",
    ],
)

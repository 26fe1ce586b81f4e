"""One tiny classifier, in files as other tools write them, with no help from leafmobile's backends."""

import zipfile
from functools import cache

import flatbuffers
import numpy as np
import onnx
import torch
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper
from torch import nn

from tests.networks import drawn_photos

SIZE, LABELS = 64, ["scab", "rot", "mildew"]
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PREPROCESSING = {"mean": MEAN, "std": STD}

# Counted by hand: a 3 x 3 convolution to 8 x 31 x 31, a depthwise one to 8 x 29 x 29, and a linear layer.
MACS = 31 * 31 * 8 * 27 + 29 * 29 * 8 * 9 + 8 * 3
PARAMETERS = (8 * 27 + 8) + (8 * 9 + 8) + (8 * 3 + 3)


def normalised(photos):
    return ((photos / 255 - MEAN) / STD).astype(np.float32)


@cache
def network():
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 8, 3, 2), nn.ReLU(), nn.Conv2d(8, 8, 3, groups=8), nn.AdaptiveAvgPool2d(1)]
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 3)).eval().requires_grad_(False)
    # The last layer is set so that the answers differ from photo to photo.
    features = model[:-1](torch.tensor(normalised(drawn_photos(12))).permute(0, 3, 1, 2))
    model[-1].weight.div_(model[-1](features).std(0)[:, None])
    model[-1].bias.copy_(-model[-1].weight @ features.mean(0))
    return model


def probabilities(photos):
    return network()(torch.tensor(normalised(photos)).permute(0, 3, 1, 2)).softmax(1).numpy()


def _weights():
    return [each.numpy() for each in network().parameters()]


def write_onnx(path, shape=("batch", 3, SIZE, SIZE), external=False, last=("Identity", "")):
    """Channels first, and logits out."""
    names = ["w1", "b1", "w2", "b2", "w3", "b3"]
    nodes = [
        helper.make_node("Conv", ["x", "w1", "b1"], ["a"], strides=[2, 2]),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("Conv", ["b", "w2", "b2"], ["c"], group=8),
        helper.make_node("GlobalAveragePool", ["c"], ["d"]),
        helper.make_node("Flatten", ["d"], ["e"]),
        helper.make_node("Gemm", ["e", "w3", "b3"], ["f"], transB=1),
        helper.make_node(last[0], ["f"], ["logits"], domain=last[1]),
    ]
    graph = helper.make_graph(
        nodes,
        "main",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [shape[0], 3])],
        list(map(numpy_helper.from_array, _weights(), names)),
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("acme", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    onnx.save(model, path, save_as_external_data=external, location=f"{path.name}.data", size_threshold=0)
    return path


def quantize_onnx(source, path, operators=False):
    from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

    samples = ({"x": each.transpose(2, 0, 1)[None]} for each in normalised(drawn_photos(12)))

    class Reader(CalibrationDataReader):
        def get_next(self):
            return next(samples, None)

    form, unsigned = QuantFormat.QOperator if operators else QuantFormat.QDQ, QuantType.QUInt8
    quantize_static(source, path, Reader(), form, activation_type=unsigned, weight_type=unsigned)
    return path


def write_pte(path, delegated=True, channels_last=False):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    layout = torch.channels_last if channels_last else torch.contiguous_format
    exported = torch.export.export(network(), (torch.zeros(1, 3, SIZE, SIZE).to(memory_format=layout),))
    lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()] * delegated)
    path.write_bytes(lowered.to_executorch().buffer)
    return path


def write_tflite(path, levels=None, metadata=False, custom=None, open_axes=(0,), labels=LABELS):
    """Channels last, and probabilities out.

    `levels` is the type, scale and zero point of a quantised input, which comes with a quantised output.
    """
    tensors, buffers, operators, codes = [], [schema.BufferT()], [], []

    def tensor(shape, dtype=np.float32, scale=None, zero_point=0):
        tensors.append(
            schema.TensorT(shape=list(shape), type=getattr(schema.TensorType, dtype.__name__.upper()))
        )
        if scale:
            tensors[-1].quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
        return len(tensors) - 1

    def buffer(content):
        buffers.append(schema.BufferT(data=np.frombuffer(content, np.uint8)))
        return len(buffers) - 1

    def constant(values):
        index = tensor(values.shape, values.dtype.type)
        tensors[index].buffer = buffer(values.tobytes())
        return index

    def apply(name, inputs, output, options=None):
        # As older converters do, it fills only the first of the two fields for an operator's code.
        code = getattr(schema.BuiltinOperator, name)
        codes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=code, customCode=custom if name == "CUSTOM" else None)
        )
        kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1]) if options else 0
        operators.append(schema.OperatorT(len(codes) - 1, inputs, [output], kind, options))
        return output

    w1, b1, w2, b2, w3, b3 = _weights()
    shape, valid, relu = (1, SIZE, SIZE, 3), schema.Padding.VALID, schema.ActivationFunctionType.RELU
    x = image = tensor(shape, *levels or ())
    tensors[image].shapeSignature = [-1 if axis in open_axes else side for axis, side in enumerate(shape)]
    if levels:
        x = apply("DEQUANTIZE", [x], tensor(shape))
    options = schema.Conv2DOptionsT(padding=valid, strideH=2, strideW=2, fusedActivationFunction=relu)
    x = apply(
        "CONV_2D", [x, constant(w1.transpose(0, 2, 3, 1)), constant(b1)], tensor((1, 31, 31, 8)), options
    )
    options = schema.DepthwiseConv2DOptionsT(padding=valid, strideH=1, strideW=1, depthMultiplier=1)
    inputs = [x, constant(w2.transpose(1, 2, 3, 0)), constant(b2)]
    x = apply("DEPTHWISE_CONV_2D", inputs, tensor((1, 29, 29, 8)), options)
    x = apply("MEAN", [x, constant(np.int32([1, 2]))], tensor((1, 8)), schema.ReducerOptionsT())
    x = apply(
        "FULLY_CONNECTED", [x, constant(w3), constant(b3)], tensor((1, 3)), schema.FullyConnectedOptionsT()
    )
    x = apply("SOFTMAX", [x], tensor((1, 3)), schema.SoftmaxOptionsT(beta=1))
    if custom:
        x = apply("CUSTOM", [x], tensor((1, 3)))
    if levels:
        x = apply("QUANTIZE", [x], tensor((1, 3), levels[0], 1 / 256, np.iinfo(levels[0]).min))
    model = schema.ModelT(
        version=3,
        operatorCodes=codes,
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[image], outputs=[x], operators=operators)],
        metadata=[schema.MetadataT("TFLITE_METADATA", buffer(_metadata()))] if metadata else None,
        buffers=buffers,
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    path.write_bytes(builder.Output())
    if metadata:
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("names.txt", "\r\n".join(labels))
    return path


def _metadata():
    """By the field numbers of metadata_schema.fbs."""
    builder = flatbuffers.Builder()

    def table(references, small=None):
        builder.StartObject(8)
        for number, reference in references.items():
            builder.PrependUOffsetTRelativeSlot(number, reference, 0)
        for number, value in (small or {}).items():
            builder.PrependUint8Slot(number, value, 0)
        return builder.EndObject()

    def listed(reference):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(reference)
        return builder.EndVector()

    mean, std = (builder.CreateNumpyVector(255 * np.float32(each)) for each in (MEAN, STD))
    image = table({4: listed(table({1: table({0: mean, 1: std})}, {0: 1}))})
    scores = table({6: listed(table({0: builder.CreateString("names.txt")}, {2: 2}))})
    builder.Finish(table({3: listed(table({2: listed(image), 3: listed(scores)}))}), file_identifier=b"M001")
    return bytes(builder.Output())

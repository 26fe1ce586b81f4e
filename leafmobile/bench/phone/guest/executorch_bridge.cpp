// ExecuTorch behind five C functions, for run_model.py. Its own Python bindings would need all of torch.

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/extension/threadpool/threadpool_guard.h>

#include <optional>

using namespace executorch::extension;

static std::optional<Module> model;
static TensorPtr image, boxes;
static std::vector<executorch::runtime::EValue> inputs;
static std::vector<executorch::runtime::EValue> outputs;

extern "C" {

// Both return ExecuTorch's error code, which is 0 for success.
int load(const char* path, uint8_t* pixels, int height, int width) {
    threadpool::NoThreadPoolGuard one_thread;
    image = from_blob(pixels, {1, height, width, 3}, executorch::aten::ScalarType::Byte);
    inputs.emplace_back(*image);
    return static_cast<int>(model.emplace(path).load_forward());
}

int infer() {
    threadpool::NoThreadPoolGuard one_thread;
    auto result = model->forward(inputs);
    if (result.ok()) outputs = std::move(*result);
    return static_cast<int>(result.error());
}

// A detector's second input, given after `load`.
void add_boxes(float* edges, int count) {
    boxes = from_blob(edges, {1, count, 4});
    inputs.emplace_back(*boxes);
}

int output_length(int index) { return outputs.at(index).toTensor().numel(); }

const float* output_values(int index) { return outputs.at(index).toTensor().const_data_ptr<float>(); }
}

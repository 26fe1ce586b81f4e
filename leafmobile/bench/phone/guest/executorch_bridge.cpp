// ExecuTorch behind a few C functions, for run_model.py. Its own Python bindings would need all of torch.

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/extension/threadpool/threadpool_guard.h>

#include <optional>

using namespace executorch::extension;
using executorch::aten::ScalarType;
using executorch::runtime::EValue;

static std::optional<Module> model;
static std::vector<TensorPtr> tensors;
static std::vector<EValue> inputs, outputs;

static auto dim_order(int index) { return model->method_meta("forward")->input_tensor_meta(index)->dim_order(); }

extern "C" {

// `load` and `infer` return ExecuTorch's error code, which is 0 for success.
int load(const char* path) {
    threadpool::NoThreadPoolGuard one_thread;
    return static_cast<int>(model.emplace(path).load_forward());
}

int infer() {
    threadpool::NoThreadPoolGuard one_thread;
    auto result = model->forward(inputs);
    if (result.ok()) outputs = std::move(*result);
    return static_cast<int>(result.error());
}

// Which of an input's axes lies at this position in memory.
int input_axis(int index, int position) { return dim_order(index)[position]; }

// The next input, laid out as `input_axis` says. The caller keeps `data` alive.
void add_input(void* data, int type, const int* sizes, int rank) {
    auto order = dim_order(inputs.size());
    tensors.push_back(for_blob(data, std::vector<int>(sizes, sizes + rank), static_cast<ScalarType>(type))
                          .dim_order(std::vector<uint8_t>(order.begin(), order.end()))
                          .make_tensor_ptr());
    inputs.emplace_back(*tensors.back());
}

int output_count() { return outputs.size(); }

int output_type(int index) { return static_cast<int>(outputs.at(index).toTensor().scalar_type()); }

int output_bytes(int index) { return outputs.at(index).toTensor().nbytes(); }

const void* output_data(int index) { return outputs.at(index).toTensor().const_data_ptr(); }
}

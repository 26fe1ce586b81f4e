// answer MODEL IMAGES OUTPUTS: runs a .tflite with XNNPACK on each raw image, through TensorFlow Lite's C API.
#include <stdio.h>
#include <stdlib.h>

void *TfLiteModelCreate(const void *content, size_t size);
void *TfLiteXNNPackDelegateCreate(const void *options);
void *TfLiteInterpreterOptionsCreate(void);
void TfLiteInterpreterOptionsAddDelegate(void *options, void *delegate);
void *TfLiteInterpreterCreate(void *model, void *options);
int TfLiteInterpreterAllocateTensors(void *interpreter);
int TfLiteInterpreterInvoke(void *interpreter);
void *TfLiteInterpreterGetInputTensor(void *interpreter, int index);
void *TfLiteInterpreterGetOutputTensor(void *interpreter, int index);
int TfLiteInterpreterGetOutputTensorCount(void *interpreter);
void *TfLiteTensorData(void *tensor);
size_t TfLiteTensorByteSize(void *tensor);

#define REQUIRE(condition) \
    if (!(condition)) return fputs("failed: " #condition "\n", stderr), 1

int main(int count, char **arguments) {
    enum { LARGEST_MODEL = 1 << 25 };
    FILE *file = fopen(arguments[1], "rb"), *images = fopen(arguments[2], "rb"), *outputs = fopen(arguments[3], "wb");
    void *content = aligned_alloc(64, LARGEST_MODEL), *options = TfLiteInterpreterOptionsCreate();
    void *model, *xnnpack, *interpreter;
    REQUIRE(model = TfLiteModelCreate(content, fread(content, 1, LARGEST_MODEL, file)));
    REQUIRE(xnnpack = TfLiteXNNPackDelegateCreate(NULL));
    TfLiteInterpreterOptionsAddDelegate(options, xnnpack);
    REQUIRE(interpreter = TfLiteInterpreterCreate(model, options));
    REQUIRE(TfLiteInterpreterAllocateTensors(interpreter) == 0);
    void *image = TfLiteInterpreterGetInputTensor(interpreter, 0);
    while (fread(TfLiteTensorData(image), TfLiteTensorByteSize(image), 1, images)) {
        REQUIRE(TfLiteInterpreterInvoke(interpreter) == 0);
        for (int index = 0; index < TfLiteInterpreterGetOutputTensorCount(interpreter); index++) {
            void *output = TfLiteInterpreterGetOutputTensor(interpreter, index);
            fwrite(TfLiteTensorData(output), TfLiteTensorByteSize(output), 1, outputs);
        }
    }
    return fclose(outputs);
}

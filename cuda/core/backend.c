// A CUDA GPU as a device.
#include "core/backend.h"

#include "core/log.h"
#include "cuda/core/status.h"

#include <stdio.h>
#include <string.h>

static fw_status start(struct fw_device *device) {
  struct cudaDeviceProp properties;
  size_t free_bytes = 0, total_bytes = 0;
  const cudaError_t error = cudaSetDevice(device->index);
  if (error == cudaErrorMemoryAllocation)
    return fw_fail("out of GPU memory at the start: other programs hold it, as nvidia-smi will show");
  FW_TRY(fw_cuda_status(error, "cudaSetDevice"));
  FW_CUDA_TRY(cudaGetDeviceProperties(&properties, device->index));
  FW_CUDA_TRY(cudaMemGetInfo(&free_bytes, &total_bytes));
  device->instructions = FW_CUDA;
  device->multiprocessors = properties.multiProcessorCount;
  device->free_bytes = (double)free_bytes;
  memcpy(device->uuid, properties.uuid.bytes, sizeof device->uuid);
  snprintf(device->name, sizeof device->name, "%s (sm_%d%d)", properties.name, properties.major,
           properties.minor);
  return FW_OK;
}

static fw_status wait_for_device(void) {
  FW_CUDA_TRY(cudaDeviceSynchronize());
  return FW_OK;
}

static fw_status allocate(size_t bytes, void **memory) {
  const cudaError_t error = cudaMalloc(memory, bytes);
  if (error == cudaErrorMemoryAllocation)
    return fw_fail("out of GPU memory: %s more was needed", fw_bytes_label((double)bytes).text);
  FW_TRY(fw_cuda_status(error, "cudaMalloc"));
  FW_CUDA_TRY(cudaMemset(*memory, 0, bytes));
  FW_CUDA_TRY(cudaStreamSynchronize(NULL)); // our streams do not wait for the default one
  return FW_OK;
}

static void release(void *memory) {
  cudaFree(memory);
}

static fw_status allocate_staging(size_t bytes, void **memory) {
  FW_CUDA_TRY(cudaMallocHost(memory, bytes));
  return FW_OK;
}

static void release_staging(void *memory) {
  cudaFreeHost(memory);
}

static fw_status create_stream(struct fw_stream *stream) {
  FW_CUDA_TRY(cudaStreamCreateWithFlags((cudaStream_t *)&stream->queue, cudaStreamNonBlocking));
  FW_CUDA_TRY(cudaEventCreateWithFlags((cudaEvent_t *)&stream->handover, cudaEventDisableTiming));
  FW_CUDA_TRY(cudaEventCreate((cudaEvent_t *)&stream->marks[FW_START_MARK]));
  FW_CUDA_TRY(cudaEventCreate((cudaEvent_t *)&stream->marks[FW_END_MARK]));
  return FW_OK;
}

static void release_stream(void *resource) {
  struct fw_stream *stream = resource;
  cudaEventDestroy(stream->handover);
  cudaEventDestroy(stream->marks[FW_START_MARK]);
  cudaEventDestroy(stream->marks[FW_END_MARK]);
  cudaStreamDestroy(FW_QUEUE(stream));
}

static fw_status copy(struct fw_stream *stream, void *to, const void *from, size_t bytes) {
  FW_CUDA_TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, FW_QUEUE(stream)));
  return FW_OK;
}

static fw_status copy_rows(struct fw_stream *stream, void *to, size_t to_stride, const void *from,
                           size_t from_stride, size_t row_bytes, size_t rows) {
  FW_CUDA_TRY(cudaMemcpy2DAsync(to, to_stride, from, from_stride, row_bytes, rows, cudaMemcpyDefault,
                                FW_QUEUE(stream)));
  return FW_OK;
}

static fw_status clear(struct fw_stream *stream, void *memory, size_t bytes) {
  FW_CUDA_TRY(cudaMemsetAsync(memory, 0, bytes, FW_QUEUE(stream)));
  return FW_OK;
}

static fw_status follow(struct fw_stream *stream, struct fw_stream *leader) {
  FW_CUDA_TRY(cudaEventRecord(leader->handover, FW_QUEUE(leader)));
  FW_CUDA_TRY(cudaStreamWaitEvent(FW_QUEUE(stream), leader->handover, 0));
  return FW_OK;
}

static fw_status wait_for_stream(struct fw_stream *stream) {
  FW_CUDA_TRY(cudaStreamSynchronize(FW_QUEUE(stream)));
  return FW_OK;
}

static fw_status set_mark(struct fw_stream *stream, enum fw_mark mark) {
  FW_CUDA_TRY(cudaEventRecord(stream->marks[mark], FW_QUEUE(stream)));
  return FW_OK;
}

static fw_status time_marks(struct fw_stream *stream, double *seconds) {
  float milliseconds = 0;
  FW_CUDA_TRY(cudaEventSynchronize(stream->marks[FW_END_MARK]));
  FW_CUDA_TRY(cudaEventElapsedTime(&milliseconds, stream->marks[FW_START_MARK], stream->marks[FW_END_MARK]));
  *seconds = 1e-3 * (double)milliseconds;
  return FW_OK;
}

static fw_status record(struct fw_recording *recording) {
  cudaGraph_t graph = NULL;
  FW_CUDA_TRY(cudaStreamBeginCapture(FW_QUEUE(recording->stream), cudaStreamCaptureModeThreadLocal));
  fw_status status = recording->work(recording->context);
  const cudaError_t ended = cudaStreamEndCapture(FW_QUEUE(recording->stream), &graph);
  if (status == FW_OK)
    status = fw_cuda_status(ended, "cudaStreamEndCapture");
  if (status == FW_OK)
    status = fw_cuda_status(cudaGraphInstantiateWithFlags((cudaGraphExec_t *)&recording->graph, graph, 0),
                            "cudaGraphInstantiate");
  if (graph)
    cudaGraphDestroy(graph);
  return status;
}

static void release_recording(void *resource) {
  const struct fw_recording *recording = resource;
  cudaGraphExecDestroy(recording->graph);
}

static fw_status replay(const struct fw_recording *recording) {
  FW_CUDA_TRY(cudaGraphLaunch(recording->graph, FW_QUEUE(recording->stream)));
  return FW_OK;
}

static const struct fw_backend gpu_backend = {
    .start = start,
    .wait_for_device = wait_for_device,
    .allocate = allocate,
    .release = release,
    .allocate_staging = allocate_staging,
    .release_staging = release_staging,
    .create_stream = create_stream,
    .release_stream = release_stream,
    .copy = copy,
    .copy_rows = copy_rows,
    .clear = clear,
    .follow = follow,
    .wait = wait_for_stream,
    .set_mark = set_mark,
    .time_marks = time_marks,
    .record = record,
    .release_recording = release_recording,
    .replay = replay,
};

fw_status fw_find_gpus(const struct fw_backend **backend, int *count, const char **absence) {
  *backend = &gpu_backend;
  const cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaSuccess)
    return FW_OK;
  *count = 0;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  *absence = driver ? "no GPU is visible to this process" : "no NVIDIA driver is installed";
  if (!driver || error == cudaErrorNoDevice || error == cudaErrorStubLibrary)
    return FW_OK;
  return fw_fail("the GPU cannot be used: %s (the driver is for CUDA %d.%d, this build for %d.%d); "
                 "--device cpu runs without it",
                 cudaGetErrorString(error), driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                 CUDART_VERSION % 1000 / 10);
}

#include "store/files/signs.hpp"

namespace kernelproof {
namespace signs {
namespace {

using namespace std::string_view_literals;
using enum Content;
using Format = FileFormat;

constexpr std::string_view by_trace = "`kernelproof trace` reads it";
constexpr std::string_view by_compare = "`kernelproof compare` reads it";
constexpr std::string_view by_gate = "`kernelproof gate tensors` reads it";
constexpr std::string_view as_arrays = "save its arrays as .npz or .safetensors";
constexpr std::string_view as_google_json =
    "write it with --benchmark_out=FILE --benchmark_out_format=json";
constexpr std::string_view as_ncu_table =
    "write it with `ncu --csv --print-units base` and without --print-summary";
constexpr std::string_view as_kernel_trace =
    "record with `rocprofv3 --kernel-trace`, and name its *_results.db or *_kernel_trace.csv";

constexpr FileType unread(Content content, std::string_view name, std::string_view way_out = "") {
  return {content, Format::none, name, way_out};
}

constexpr FileType npy_type{tensors, Format::npy, "a NumPy array", by_gate};
constexpr FileType npz_type{tensors, Format::npz, "a NumPy archive", by_gate};
constexpr FileType safetensors_type{tensors, Format::safetensors, "a safetensors file", by_gate};
constexpr FileType hdf5_type{tensors, Format::hdf5, "an HDF5 file", by_gate};
constexpr FileType torch_type{tensors, Format::torch, "a file of torch.save", by_gate};
constexpr FileType index_type{tensors, Format::checkpoint_index, "a checkpoint's index", by_gate};
constexpr FileType gguf_type{weights, Format::gguf, "a GGUF file",
                             "`kernelproof gate quant` reads it, and with --dump writes one of its "
                             "tensors as .f32"};
constexpr FileType pickle_type =
    unread(tensors, "a Python pickle, which cannot be read without running it", as_arrays);
constexpr FileType events_type{profile, Format::trace_events, "a profile in the Trace Event format",
                               by_trace};
constexpr FileType results_type{results, Format::results_json, "a file of benchmark results",
                                by_compare};
constexpr FileType perfetto_type =
    unread(profile, "a Perfetto trace",
           "name the profiler's own output instead, such as PyTorch's JSON or the database of "
           "`rocprofv3 --output-format rocpd`");
constexpr FileType ncu_report_type =
    unread(profile, "a report of Nsight Compute, which only that program reads",
           "export it with `ncu --import FILE --csv --print-units base`, and compare the CSV");
constexpr FileType archive_type = unread(unknown, "an archive or a compressed file", "unpack it");

constexpr Sign outer[] = {
    // A raw array may begin with any bytes, so only the longest marks come before its name.
    {Sign::start, "\x93NUMPY", npy_type},
    {Sign::start, "version https://git-lfs",
     unread(unknown, "a Git LFS pointer", "fetch the file itself with `git lfs pull`")},
    {Sign::ending,
     ".f16|.bf16|.f32|.f64|.i8|.u8|.i16|.u16|.i32|.u32|.i64|.u64|.bool|.f8e4m3|.f8e5m2|"
     ".f8e4m3fnuz|.f8e5m2fnuz|.f8e8m0",
     {tensors, Format::raw_tensor, "a raw array", by_gate}},
    {Sign::start, "\x89HDF\r\n", hdf5_type},
    {Sign::start, "GGUF?\0\0\0"sv, gguf_type},
    {Sign::start, "????\0\0\0\0{\""sv, safetensors_type},
    {Sign::start, "\x80?\x8A\x0A\x6C\xFC\x9C\x46", torch_type},
    {Sign::zip_member, "/data.pkl", torch_type},
    {Sign::zip_member, ".npy", npz_type},
    {Sign::zip_member, "[Content_Types].xml|xl/|opendocument",
     unread(unknown, "a spreadsheet or another office document", "save it as CSV")},
    {Sign::start, "NVR\0"sv, ncu_report_type},
    // What is left of these is damaged, and their readers say how.
    {Sign::ending, ".npy", npy_type},
    {Sign::ending, ".npz", npz_type},
    {Sign::ending, ".safetensors", safetensors_type},
    {Sign::ending, ".h5|.hdf5|.hdf", hdf5_type},
    {Sign::ending, ".pt|.pth|.ckpt", torch_type},
    {Sign::ending, ".gguf", gguf_type},
    {Sign::ending, ".safetensors.index.json|.bin.index.json|.index.fp16.json|.index.bf16.json",
     index_type},
    {Sign::ending, ".pkl|.pickle", pickle_type},
    {Sign::ending, ".bin|.raw",
     unread(tensors, "a binary file whose name does not give an element type",
            "if it is a raw array, name it .f32, .f16, .bf16 or the like")},
    {Sign::ending, ".xplane.pb",
     unread(profile, "a profile in XLA's own format", "name the *.trace.json.gz beside it")},
    {Sign::ending, ".pftrace|.pftrace.gz|.perfetto-trace|.perfetto-trace.gz", perfetto_type},
    {Sign::ending, ".pb",
     unread(tensors, "a Protocol Buffers file, as ONNX, TensorFlow and Perfetto write", as_arrays)},
    {Sign::ending, ".onnx", unread(unknown, "an ONNX model")},
    {Sign::ending, ".mat|.msgpack", unread(tensors, "a MATLAB or MessagePack file", as_arrays)},
    {Sign::ending, ".nsys-rep|.qdrep|.qdstrm",
     unread(profile, "a report of Nsight Systems, which only that program reads",
            "export it with `nsys export --type sqlite FILE`, and name the .sqlite file")},
    {Sign::ending, ".ncu-rep|.ncu-repz", ncu_report_type},
    {Sign::ending, ".tar|.tar.gz|.tgz", archive_type},
    {Sign::start, "PK\x03\x04|\x28\xB5\x2F\xFD|\xFD\x37zXZ|BZh?1AY", archive_type},
    {Sign::start, "\x80\x02|\x80\x03|\x80\x04|\x80\x05", pickle_type},
    {Sign::start, "\xFF\xFE|\xFE\xFF", unread(unknown, "not UTF-8 text", "save it as UTF-8")},
    {Sign::packets, "", perfetto_type},
};

constexpr Sign database[] = {
    {Sign::table, "rocpd_op", unread(profile, "a database of AMD's RPD tracer", as_kernel_trace)},
    {Sign::table, "rocpd_", {profile, Format::rocpd, "rocprofv3's rocpd database", by_trace}},
    {Sign::table,
     "StringIds",
     {profile, Format::nsys_database, "an export of Nsight Systems", by_trace}},
    {Sign::table, "StringTable",
     unread(profile, "a profile of nvprof",
            "record it with Nsight Systems, and name the file of `nsys export --type sqlite`")},
    {Sign::table, "CUPTI_ACTIVITY_KIND_",
     unread(profile, "an export of Nsight Systems that lacks the table StringIds",
            "export it again")},
};

constexpr Sign json[] = {
    {Sign::key, "traceEvents", events_type},
    {Sign::key, "benchmarks", results_type},
    {Sign::key, "weight_map", index_type},
    {Sign::key, "planned_cases", unread(run, "the record of a run", "name the run's folder")},
    {Sign::key, "rocprofiler-sdk-tool", unread(profile, "rocprofv3's JSON", as_kernel_trace)},
    {Sign::item_key, "ph|cat", events_type},
    {Sign::item_key, "children|frame",
     unread(profile, "a call tree of Triton's Proton, which has totals and no launches",
            "read it with proton-viewer, or record with PyTorch's profiler or Nsight Systems")},
};

constexpr Sign text[] = {
    {Sign::line, "\"benchmarks\":|\"benchmarks\"_:", results_type},
    {Sign::cells, "kernel_name counter_name",
     unread(profile, "rocprofv3's table of counters", as_kernel_trace)},
    {Sign::cells,
     "kernel_name start_timestamp",
     {profile, Format::rocprof_table, "rocprofv3's kernel trace", by_trace}},
    {Sign::cells, "correlation_id start_timestamp|totaldurationns|kernelname beginns",
     unread(profile, "a table of rocprof other than rocprofv3's kernel trace", as_kernel_trace)},
    {Sign::cells, "kernel_name invocations metric_name",
     unread(profile, "a summary of Nsight Compute, which has no single launches", as_ncu_table)},
    {Sign::cells,
     "kernel_name metric_name|kernel_name process_id|kernel_name gpu__time_duration*",
     {profile, Format::ncu_table, "Nsight Compute's CSV, which has no timeline",
      "`kernelproof compare` reads two of them"}},
    {Sign::line, "no_kernels_were_profiled",
     unread(profile, "the log of an Nsight Compute run that profiled no kernels",
            "check its --kernel-name and --launch-skip")},
    {Sign::line, "metric_name metric_unit|==prof==",
     unread(profile, "the text that Nsight Compute prints", as_ncu_table)},
    {Sign::cells,
     "duration_(* strm",
     {profile, Format::nsys_table, "a GPU trace of Nsight Systems", by_trace}},
    {Sign::line, "time_(%) total_time",
     unread(profile, "a summary of `nsys stats`, which has no single launches",
            "name the file of `nsys export --type sqlite`, or the CSV of -r cuda_gpu_trace")},
    {Sign::line, "self_cpu_%",
     unread(profile, "the table that PyTorch's profiler prints",
            "save the profile with export_chrome_trace")},
    {Sign::cells,
     "name time_unit|name real_time iterations",
     {results, Format::google_benchmark_csv, "Google Benchmark's CSV", by_compare}},
    {Sign::line, "benchmark__ __time__ __iterations",
     unread(results, "the table that Google Benchmark prints", as_google_json)},
    {Sign::line, "samples gpu_time noise",
     unread(results, "a table of nvbench", "write it with --json FILE or --jsonbin FILE")},
    {Sign::line, "name_(time_in",
     unread(results, "the table that pytest-benchmark prints",
            "write it with --benchmark-json FILE")},
    {Sign::cells,
     "start_ns end_ns|sm worker id",
     {tasks, Format::task_table, "a table of tasks", by_trace}},
    {Sign::cells, "producer consumer",
     unread(tasks, "a table of edges", "give it to `kernelproof trace TASKS` as --edges")},
    {Sign::line, "window.benchmark_data",
     unread(results, "the data.js of github-action-benchmark, which keeps one figure for each run",
            "name the result files that the action was given")},
    {Sign::line, "<catch2testrun|<catch_name=|benchmark_name__ __samples__ iterations",
     unread(results, "a report of Catch2")},
    {Sign::line, "<testsuite", unread(unknown, "a JUnit report")},
    {Sign::line, "<!doctype_html|<html", unread(unknown, "a web page")},
    {Sign::line, "<?xml", unread(unknown, "an XML file")},
};

}  // namespace
}  // namespace signs

std::span<const Sign> outer_signs() { return signs::outer; }
std::span<const Sign> database_signs() { return signs::database; }
std::span<const Sign> json_signs() { return signs::json; }
std::span<const Sign> text_signs() { return signs::text; }

}  // namespace kernelproof

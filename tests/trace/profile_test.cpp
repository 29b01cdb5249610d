#include "trace/profiles/profile.hpp"

#include "core/text/text.hpp"
#include "tests/support/process.hpp"
#include "trace/profiles/communication.hpp"
#include "trace/profiles/profile_summary.hpp"

namespace kernelproof::test {
namespace {

ProfileSummary summarize(const std::string& text, const std::string& range = "") {
  const Scratch scratch;
  return summarize_profile(read_profile(scratch.write("p.json", text), range));
}

// Unsorted, with both generations of categories, and keys in any order.
const std::string mixed = R"({"junk": {"big": 1e999999, "bytes": ")"
                          "\xFF"
                          R"("}, "traceEvents": [
  {"ph": "X", "cat": "kernel", "name": "late", "ts": 1712195495505600.988, "dur": 1.002, "args": {"device": 0, "stream": 7, "correlation": 2}},
  {"args": {"correlation": 2.0, "stream": 8, "device": 0}, "dur": 5, "ts": 1712195495505597.5, "name": "branch", "cat": " kernel", "ph": "X"},
  {"ph": "X", "cat": "Kernel", "name": "early", "pid": "0", "tid": "stream 7", "ts": 1712195495505582.7, "dur": 0.2, "args": {"correlation": 1}},
  {"ph": "X", "cat": "kernel", "name": "orphan", "ts": 1.712195495505610e15, "args": {"device": 1, "stream": 7, "correlation": 9}},
  {"ph": "X", "cat": "Memset", "name": "Memset", "ts": 1712195495505583, "dur": 1, "args": {"device": 0, "stream": 9}},
  {"ph": "X", "cat": "cuda_driver", "name": "cuLaunchKernel", "pid": 5, "tid": 5, "ts": 1712195495505580, "dur": 1, "args": {"correlation": 1}},
  {"ph": "X", "cat": "cuda_runtime", "name": "cudaGraphLaunch", "pid": 5, "tid": 5, "ts": 1712195495505590, "dur": 4, "args": {"correlation": 2}},
  {"ph": "X", "cat": "cuda_driver", "name": "cuGraphLaunch", "pid": 5, "tid": 5, "ts": 1712195495505591, "dur": 1, "args": {"correlation": 2}},
  {"ph": "X", "cat": "user_annotation", "name": "replay", "pid": 5, "tid": 5, "ts": 1712195495505589, "dur": 6},
  {"ph": "X", "cat": "gpu_user_annotation", "name": "replay", "ts": 1712195495505500, "dur": 900},
  {"ph": "X", "cat": "cuda_sync", "name": "Stream Sync", "ts": 99999999999999999999999, "dur": 900},
  {"ph": "f", "cat": "ac2g", "id": 2, "ts": 1}]})";

}  // namespace

TEST_CASE("a PyTorch profile is read to the nanosecond and graph kernels go to their launch") {
  const ProfileSummary summary = summarize(mixed);
  CHECK(summary.kernels == 4);
  CHECK(summary.memsets == 1);
  CHECK(summary.kernel_streams == 3);
  CHECK(summary.kernel_time_us == 6.202);
  CHECK(summary.busy_us == 6.2);
  CHECK(summary.span_us == 27.3);
  CHECK(summary.graph_launches == 1);
  CHECK(summary.graph_kernels == 2);
  CHECK(summary.graphs.at(0).span_us.median == 5);
  CHECK(summary.kernels_without_launch == 1);
  CHECK(summary.launch_delay_us.median == 2.7);
  CHECK(summary.devices.at(0).idle_us == 13.6);
  CHECK(summary.devices.at(0).host_wait_us == 10);
  CHECK(summary.top_kernels.at(0).name == "branch");
}

TEST_CASE("a range keeps what was launched within it even if that ran later") {
  const ProfileSummary summary = summarize(mixed, "replay");
  CHECK(summary.kernels == 2);
  CHECK(summary.graph_launches == 1);
  CHECK(summary.span_us == 5);
  CHECK_CONTAINS(input_error([] { summarize(mixed, "step"); }), "some that it has: replay");
}

TEST_CASE("devices and streams with different names stay apart and keep the numbers they state") {
  const Scratch scratch;
  const auto lanes = [&](const std::string& file, const std::string& text) {
    const Profile profile = read_profile(scratch.write(file, text), "");
    std::string found;
    for (const GpuWork& item : profile.work) {
      const Lane lane = profile.lanes.at(item.lane);
      found += fmt::format("{}/{} ", lane.device, lane.stream);
    }
    return found + list_text(profile.warnings);
  };
  CHECK(lanes("nsys.csv", R"csv(Start (ns),Duration (ns),Device,Strm,Name
10,1,A100 (1),7,k
20,1,H100 (1),7.0,k
30,1,RTX 4090,7,k
40,1,A100 (0),8,k
)csv") ==
        "1/7 3/7 2/7 0/8 some names have no number of their own: "
        "\"RTX 4090\" is shown as device 2, \"H100 (1)\" is shown as device 3");
  CHECK(lanes("rocprof.csv", R"(Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp
Agent 2,1,k,10,11
4,3,k,20,21
)") == "2/1 4/3 none");
  CHECK_CONTAINS(lanes("torch.json", R"([
  {"cat": "kernel", "name": "k", "ts": 1, "dur": 1, "pid": 0, "tid": "compute"},
  {"cat": "kernel", "name": "k", "ts": 2, "dur": 1, "pid": 0, "tid": "copy"},
  {"cat": "kernel", "name": "k", "ts": 3, "dur": 1, "pid": 0, "tid": "side 7"},
  {"cat": "kernel", "name": "k", "ts": 4, "dur": 1, "pid": 0, "tid": "stream 7"},
  {"cat": "kernel", "name": "k", "ts": 5, "dur": 1, "args": {"device": 0, "stream": 0}},
  {"cat": "kernel", "name": "k", "ts": 6, "dur": 1, "pid": "[TP01] 0", "tid": 7}])"),
                 "0/1 0/2 0/3 0/7 0/0 1/7 ");
  CHECK_CONTAINS(lanes("jax.json", R"json([
  {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "a /device:GPU:5 (pid 1)"}},
  {"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "b /device:GPU:5 (pid 2)"}},
  {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "Stream #9(MemcpyD2H)"}},
  {"ph": "M", "name": "thread_name", "pid": 2, "tid": 1, "args": {"name": "Stream #9"}},
  {"ph": "X", "name": "k", "ts": 1, "dur": 1, "pid": 1, "tid": 1},
  {"ph": "X", "name": "k", "ts": 2, "dur": 1, "pid": 2, "tid": 1}])json"),
                 "5/9 0/9 ");
}

TEST_CASE("kernels that exchange data are told from local ones with similar names") {
  for (const char* name :
       {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
        "void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<float, 16, 8>(float**)",
        "c10d::symmetric_memory::barrier_kernel(unsigned int**, int)",
        "void c10d::intra_node_comm::oneShotAllReduceKernel<8u, true>(at::BFloat16*)",
        "void vllm::cross_device_reduce_2stage<__half, 4>(vllm::RankData*)",
        "_ZN5aiter26cross_device_reduce_1stageIDF16bLi8EEEvPNS_8RankDataE",
        "void sglang::nvlink_push_kernel<8>(Params)",
        "void flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel<8>(Params)",
        "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(Pointers)",
        "void deep_ep::internode_ll::clean_low_latency_buffer<256>(int*)",
        "void dpsk::ep::internode::cached_notify<false>(int)"}) {
    INFO(name);
    CHECK(is_communication(name));
  }
  for (const char* name :
       {"void at::native::reduce_kernel<512, 1, AllReduceOp<float>>(ncclFloat)",
        "small_reduce_rows", "triton_poi_fused_all_reduce_0", "block_all_reduce_sum_f32_kernel",
        "_fwd_kernel_ep_gather", "deepep_permute_triton_kernel",
        "moe_comm::moeA2APrepareDispatchKernel(int)",
        "void flash::flash_fwd_splitkv_combine_kernel<64>(Params)",
        "void deep_ep::layout::get_dispatch_layout<256>(long const*)",
        "void flashinfer::trtllm_allreduce::reduce_fusion::rms_norm_kernel<half>(AllReduceParams)",
        "void dpsk::gemm::fp8_gemm_kernel<4096>(float*)", ""}) {
    INFO(name);
    CHECK_FALSE(is_communication(name));
  }
}

TEST_CASE("a bad profile is refused with its place") {
  const auto refusal = [](const std::string& text) {
    return input_error([&] { summarize(text); });
  };
  CHECK_CONTAINS(refusal(mixed.substr(0, 400)), "p.json: line 4, byte 400");
  CHECK_CONTAINS(refusal(R"([{"cat": "kernel", "name": "k", "ts": 1e30}])"), "has 1e30 for \"ts\"");
  CHECK_CONTAINS(refusal(R"([{"cat": "kernel", "name": "k", "ts": 1, "dur": NaN}])"), "\"dur\"");
  CHECK_CONTAINS(refusal(R"({"benchmarks": []})"), "`kernelproof compare` reads it");
  const Scratch scratch;
  const Outcome report = execute({"kernelproof", "trace", scratch.write("a.nsys-rep", "NVIDIA")});
  CHECK(report.code == 2);
  CHECK_CONTAINS(report.err, "nsys export --type sqlite");
  CHECK_CONTAINS(execute({"kernelproof", "trace", scratch.write("idle.json", "[]")}).out,
                 "no GPU work");
}

}  // namespace kernelproof::test

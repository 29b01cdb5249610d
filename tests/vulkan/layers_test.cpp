#include <map>
#include <set>

#include "tests/vulkan/support.hpp"

namespace kernelproof::test {
namespace {

Words gate_layers(const std::string& size, const std::string& program = "kernelproof") {
  return {program, "gate", "layers", "--device", "vulkan", "--case", "window-" + size};
}

}  // namespace

TEST_CASE("both variants pass every layer chained on a grid that is not square") {
  const Json found = clean_json(gate_layers("96x32") + Words{"--chain", "--time", "1"});
  REQUIRE(found.at("tensors").array().size() == 32);
  for (const Json& line : found.at("tensors").array()) CHECK(line.at("psnr_db").number() > 65);
  CHECK(found.at("first_failure").is<std::nullptr_t>());
  CHECK(at(found, "variants/fused/device_us").object().size() == 12);
}

TEST_CASE("the isolated gate blames the layer with the fault and no other") {
  const std::map<std::string, std::string> faults = {
      {"no_table", "enc2"}, {"no_head", "dec3"},     {"no_mlp", "dec5"},
      {"no_skip", "dec2"},  {"wrong_shift", "dec1"}, {"wrong_edge", "enc1"}};
  Words command = gate_layers("32x32", "kernelproof-vulkan-planted");
  for (const auto& fault : faults) command = command + variants({fault.first});
  const Json found = clean_json(command, 1);
  std::map<std::string, std::set<std::string>> blamed;
  for (const Json& line : found.at("tensors").array()) {
    if (line.at("verdict").text() == "fail")
      blamed[line.at("variant").text()].insert(line.at("name").text().substr(0, 4));
  }
  for (const auto& fault : faults) {
    INFO(fault.first);
    CHECK(blamed[fault.first] == std::set{fault.second});
    CHECK(found.at("variants").at(fault.first).at("first_failing_layer").text() == fault.second);
  }
}

TEST_CASE("a chain carries a fault on to the layers that follow it") {
  const Outcome outcome = execute(gate_layers("32x32", "kernelproof-vulkan-planted") +
                                  Words{"--variant", "no_mlp", "--chain", "dec5", "dec4", "dec2"});
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.out, "dec4.full FAIL");
  CHECK_CONTAINS(outcome.out, "dec2.full pass");
  CHECK_CONTAINS(outcome.out, "The first layer that fails is dec5");
}

TEST_CASE("a run times each layer and fails a faulty one and verify agrees") {
  const Scratch scratch;
  const Json run = clean_json(short_run(scratch, "kernelproof-vulkan-planted", "vulkan") +
                                  variants({"fused", "no_table"}) + Words{"--case", "window-32x32"},
                              1);
  CHECK(at(run, "cases/window-32x32/steps/fused_stream").object().size() == 11);
  CHECK_CONTAINS(twin_state(run, "window-32x32", "no_table_graph"),
                 "gate isolated, fixture 0: enc2.full");
  const Json verified = clean_json({"kernelproof", "verify", scratch / "run"});
  CHECK(verified.at("outputs_rechecked").integer() == 6);
  CHECK(verified.at("warnings").array().empty());
}

TEST_CASE("without a GPU gate layers says how to run on lavapipe") {
  const Words no_gpu = {"CUDA_VISIBLE_DEVICES=", "VK_ICD_FILENAMES=/dev/null"};
  for (const char* device : {"auto", "cpu"}) {
    const Outcome outcome = execute(no_gpu + Words{"kernelproof", "gate", "layers", "--case",
                                                   "window-32x32", "--device", device});
    CHECK(outcome.code == 3);
    CHECK_CONTAINS(outcome.err, "lavapipe");
  }
}

}  // namespace kernelproof::test

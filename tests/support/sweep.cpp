// A sweep whose times are known: a call waits for as many microseconds as its axes say. The program
// has Google Benchmark functions too.
#include <chrono>

#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

namespace {

Variant waiting(const char* name, std::int64_t share) {
  return cpu_variant(name, [share](CpuStream& stream, const Buffers& buffers) {
    const std::int64_t wait = buffers.integer("wait");
    const auto factor = static_cast<float>(buffers.number("factor")) + (wait == 13 ? 1 : 0);
    dispatch_type<float, double>(buffers.type("type"), [&]<class T>(T) {
      stream.launch(1, [=, x = buffers.data<T>("x"), y = buffers.data<T>("y"),
                        n = buffers.size("x")](const Worker&) {
        const auto end =
            std::chrono::steady_clock::now() + std::chrono::microseconds(wait / 10 * 10 * share);
        for (std::int64_t i = 0; i < n; ++i) y[i] = factor * x[i];
        while (std::chrono::steady_clock::now() < end) {
        }
      });
    });
  });
}

}  // namespace

int main(int argc, char** argv) {
  Benchmark scale("scale", [](Layout& layout) {
    if (layout.integer("n") == 32 && layout.text("type") == "f64")
      throw Unavailable("it is too wide");
    layout.input("x", layout.type("type"), {layout.integer("n")});
    layout.output("y", layout.type("type"), {layout.integer("n")});
  });
  scale.axis("n", powers_of_two(16, 32))
      .axis("factor", {1.5})
      .axis("type", {DType::f32, DType::f64});
  scale.reference = [](Values& values) {
    const Array x = values["x"], y = values["y"];
    for (std::int64_t i = 0; i < x.size(); ++i) y[i] = values.number("factor") * x[i];
  };
  scale.add(waiting("slow", 3)).axis("wait", {100, 20});
  scale.add(waiting("quick", 1)).axis("wait", {100, 20, 21});
  return run_main(argc, argv, {scale});
}

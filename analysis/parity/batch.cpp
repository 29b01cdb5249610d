#include "analysis/parity/batch.hpp"

#include <algorithm>
#include <optional>

#include "analysis/parity/stored_tensors.hpp"
#include "core/context.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

using Values = std::map<std::string, std::string>;

// In one pass, so that a value which looks like a placeholder stays as it is.
std::string filled(std::string_view word, const Values& values) {
  std::string text;
  while (!word.empty()) {
    const auto found = std::ranges::find_if(
        values, [&](const auto& entry) { return word.starts_with(entry.first); });
    text += found != values.end() ? found->second : word.substr(0, 1);
    word.remove_prefix(found != values.end() ? found->first.size() : 1);
  }
  return text;
}

// One run of the program, and the folder that it dumps into.
class DumpRun {
 public:
  DumpRun(const BatchRequest& request, std::string label, const std::vector<std::string>& command,
          const Values& values, BatchResult& result)
      : label_(std::move(label)), result_(result) {
    Invocation invocation;
    for (const std::string& word : command) invocation.words.push_back(filled(word, values));
    Values variables = request.set_variables;
    variables[request.dump_variable] = folder_.root();
    std::erase_if(invocation.environment, [&](const std::string& entry) {
      const std::string key = entry.substr(0, entry.find('='));
      return variables.contains(key) || std::ranges::count(request.unset_variables, key) > 0;
    });
    for (const auto& [key, value] : variables)
      invocation.environment.push_back(fmt::format("{}={}", key, value));
    ending_ = run_program(invocation, request.timeout_s);
    if (!ending_.ok())
      fail(ending_.timed_out
               ? fmt::format("hung, or outlasted the --timeout of {:g} s", request.timeout_s)
               : ending_.text());
  }

  /// If there is none, `reason` says why.
  std::optional<TensorEntry> dump(const std::string& name) {
    if (!ending_.ok()) return std::nullopt;
    const Path file = folder_.root() / name;
    std::error_code error;
    const auto bytes = static_cast<std::int64_t>(file_size(file, error));
    if (!error && bytes > 0 && bytes % 4 == 0)
      return TensorEntry{name, file, DType::f32, {bytes / 4}, false};
    fail(error ? fmt::format("left no {} in the folder that it was given", name)
               : fmt::format("left {} bytes in {}, which are no float32 values", bytes, name));
    return std::nullopt;
  }

  std::string reason;

 private:
  void fail(const std::string& what) {
    const bool is_first = std::exchange(reason, label_ + " " + what).empty();
    if (is_first) result_.failures.push_back({reason, ending_.last_errors()});
  }

  std::string label_;
  BatchResult& result_;
  TemporaryFolder folder_;
  Ending ending_;
};

}  // namespace

std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words;
  bool within = false;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      within = false;
      continue;
    }
    if (!std::exchange(within, true)) words.emplace_back();
    const char next = i + 1 < command.size() ? command[i + 1] : '\0';
    if (letter == '\\' && next != 0 &&
        (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += command[++i];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError("a quote is never closed");
  if (words.empty()) throw InputError("it names no program");
  return words;
}

std::vector<std::string> read_input_list(const Path& list) {
  return with_context(list.string(), [&] {
    std::string text(utf8_text(read_text_file(list)));
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::vector<std::string> inputs;
    for (int number = 1; const std::string& line : split(text, '\n')) {
      const int place = number++;
      const std::string_view entry = trim(line);
      if (entry.empty() || entry[0] == '#') continue;
      const bool quoted =
          entry.size() > 2 && (entry[0] == '"' || entry[0] == '\'') && entry.back() == entry[0];
      const Path bare = quoted ? entry.substr(1, entry.size() - 2) : entry;
      const std::vector<Path> candidates = {entry, bare, list.parent_path() / bare};
      const auto found = std::ranges::find_if(candidates, is_there);
      if (found == candidates.end())
        throw InputError(fmt::format("line {}: the input {} does not exist", place,
                                     printable(entry.substr(0, 300))));
      inputs.push_back(*found);
    }
    return inputs;
  });
}

BatchResult check_batching(const BatchRequest& request) {
  BatchResult result;
  const TemporaryFolder scratch;
  const Path list = scratch.root() / "inputs.txt";
  write_file(list, fmt::format("{}\n", fmt::join(request.inputs, "\n")));
  Values values = {{"{input}", request.inputs.at(0)},
                   {"{list}", list},
                   {"{batch}", std::to_string(request.inputs.size())}};
  DumpRun batched(request, "--batched", request.batched, values, result);

  const Criterion criterion{.tolerance = Tolerance{request.atol, 0}, .masks = false};
  std::optional<DumpRun> single;
  for (const std::string& input : request.inputs) {
    if (!single || !request.one_input) {
      write_file(list, input + "\n");
      values["{input}"] = input;
      values["{batch}"] = "1";
      single.emplace(request, "--single on " + input, request.single, values, result);
    }
    const std::string name = fmt::format("{}.b{}", request.dump_name, result.utterances.size());
    Utterance& utterance =
        result.utterances.emplace_back(Utterance{.input = input, .figures = {.name = name}});
    const auto alone = single->dump(request.dump_name + ".f32");
    const auto together = batched.dump(name + ".f32");
    TensorFigures& figures = utterance.figures;
    if (alone) {
      const TensorFigures own = compare_stored(name, *alone, *alone, criterion);
      utterance.single_values = own.elements;
      utterance.single_rms = own.reference_rms;
      if (together) figures = compare_stored(name, *alone, *together, criterion);
      if (together && own.finite_pct < 100)
        figures.message = "its single output holds a value that is not finite";
    }
    if (!alone || !together) figures.message = alone ? batched.reason : single->reason;
    figures.passed = figures.message.empty();
  }
  return result;
}

}  // namespace kernelproof

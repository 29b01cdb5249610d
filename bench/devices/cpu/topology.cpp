#include "bench/devices/cpu/topology.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include <map>
#include <set>

#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

Path cpu_folder(int cpu) { return fmt::format("/sys/devices/system/cpu/cpu{}", cpu); }

cpu_set_t set_of(const std::vector<int>& cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return set;
}

std::string model_name() {
  for (const std::string& line : split(read_system_file("/proc/cpuinfo"), '\n')) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "unnamed CPU";
}

std::int64_t last_level_cache_bytes(const std::vector<int>& cpus) {
  std::map<std::string, std::int64_t> bytes_by_sharers;
  for (const int cpu : cpus) {
    std::int64_t largest = 0;
    std::string sharers;
    for (int index = 0;; ++index) {
      const Path cache = cpu_folder(cpu) / fmt::format("cache/index{}", index);
      const std::string size = read_system_file(cache / "size");  // "36608K"
      if (size.empty()) break;
      const std::int64_t bytes = 1024 * parse_integer(size.substr(0, size.size() - 1)).value_or(0);
      if (bytes <= largest) continue;
      largest = bytes;
      sharers = read_system_file(cache / "shared_cpu_list");
    }
    bytes_by_sharers[sharers] = largest;
  }
  std::int64_t total = 0;
  for (const auto& cache : bytes_by_sharers) total += cache.second;
  return total;
}

}  // namespace

CpuTopology read_cpu_topology() {
  cpu_set_t allowed = set_of({0});
  sched_getaffinity(0, sizeof(allowed), &allowed);
  CpuTopology topology;
  std::vector<int> siblings;
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const std::string core = read_system_file(cpu_folder(cpu) / "topology/thread_siblings_list");
    (core.empty() || cores.insert(core).second ? topology.cpus : siblings).push_back(cpu);
  }
  topology.cores = static_cast<int>(topology.cpus.size());
  topology.cpus.insert(topology.cpus.end(), siblings.begin(), siblings.end());
  topology.name = model_name();
  topology.cache_bytes = last_level_cache_bytes(topology.cpus);
  return topology;
}

bool pin_thread(const std::vector<int>& cpus) {
  const cpu_set_t set = set_of(cpus);
  return sched_setaffinity(0, sizeof(set), &set) == 0;
}

void set_default_thread_cpus(const std::vector<int>& cpus) {
  const cpu_set_t set = set_of(cpus);
  pthread_attr_t attributes;
  if (pthread_getattr_default_np(&attributes) != 0) return;
  pthread_attr_setaffinity_np(&attributes, sizeof(set), &set);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void undo_openmp_binding() {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    cpus.insert(cpus.end(), members.begin(), members.end());
  }
  if (!cpus.empty()) pin_thread(cpus);
}

}  // namespace kernelproof

// What the driver tells of a kernel. Its name is that of its host function in the symbol table.
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <map>

#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

std::string find_symbol(const void* address) {
  Dl_info unused{};
  link_map* module = nullptr;
  dladdr1(address, &unused, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  std::ifstream file(*module->l_name != 0 ? module->l_name : "/proc/self/exe", std::ios::binary);
  const auto read = [&]<class T>(std::vector<T> items, std::size_t offset) {
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(reinterpret_cast<char*>(items.data()),
              std::ssize(items) * std::streamsize{sizeof(T)});
    return items;
  };
  const Elf64_Ehdr head = read(std::vector<Elf64_Ehdr>(1), 0)[0];
  const auto sections = read(std::vector<Elf64_Shdr>(head.e_shnum), head.e_shoff);
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  std::string name = "kernel";
  if (table == sections.end()) return name;
  for (const Elf64_Sym& symbol :
       read(std::vector<Elf64_Sym>(table->sh_size / sizeof(Elf64_Sym)), table->sh_offset)) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        module->l_addr + symbol.st_value != reinterpret_cast<std::uintptr_t>(address))
      continue;
    file.seekg(static_cast<std::streamoff>(sections[table->sh_link].sh_offset + symbol.st_name));
    std::getline(file, name, '\0');
  }
  return name;
}

}  // namespace

const char* name_of(const void* kernel) {
  static std::map<const void*, std::string> names;
  if (!names.contains(kernel)) names[kernel] = find_symbol(kernel);
  return names[kernel].c_str();
}

}  // namespace cuda_model

CUresult cuFuncGetName(const char** name, CUfunction function) {
  *name = cuda_model::name_of(function);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction /*function*/) {
  const bool spills = cuda_model::has_fault("spills");
  *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS                     ? (spills ? 255 : 32)
           : which == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES && spills ? 96
                                                                   : 0;
  return CUDA_SUCCESS;
}

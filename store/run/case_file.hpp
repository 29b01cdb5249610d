// cases/<case>.h5: a case's samples, gate results and task traces.
#pragma once

#include "core/system/files.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// Writes the file under its temporary name, ready for commit_temporary.
void write_case_file(const Path& path, const CaseRecord& record, const CaseTraces& traces = {});

/// These throw InputError, naming the file.
CaseRecord read_case_record(const Path& path);
CaseTraces read_case_traces(const Path& path);

/// Damage can make the HDF5 library crash or spin. This tries a case's file or its tensors' in a
/// child process, and throws InputError if that happens.
void require_harmless_hdf5(const Path& path);

}  // namespace kernelproof

// cases/<case>.h5: a case's samples, gate results, task traces and captured graphs.
#pragma once

#include "core/system/files.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// Writes the file under its temporary name, ready for commit_temporary.
void write_case_file(const Path& path, const CaseRecord& record, const CaseTraces& traces = {});

/// The record before it is decoded. Its InputError does not name the file.
Json read_case_tree(const Path& path);

/// These throw InputError, naming the file.
CaseRecord read_case_record(const Path& path);
CaseTraces read_case_traces(const Path& path);

/// Much quicker: only the case, its twins and graphs, and their samples of one metric.
CaseRecord read_case_metric(const Path& path, const std::string& metric);

/// What `samples_sha256` is for this record.
std::string hash_samples(const CaseRecord& record);

}  // namespace kernelproof

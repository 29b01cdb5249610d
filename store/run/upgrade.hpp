// Brings a record up to date as it is read, so that no other code asks which version wrote it.
#pragma once

#include "store/run/records.hpp"

namespace kernelproof {

/// `stored` is what the record was decoded from. Throws InputError if no version wrote such a one.
RunRecord upgraded(RunRecord record, const Json& stored);
CaseRecord upgraded(CaseRecord record, const Json& stored);

}  // namespace kernelproof

// Findings as JUnit's XML, which every CI shows as tests.
#pragma once

#include "analysis/outcome/findings.hpp"

namespace kernelproof {

struct TestRow {
  std::string name;
  std::string figures;
  std::string why_skipped;  ///< If it has neither passed nor failed.
};

/// A row fails if a finding on it does. Any other finding that is no warning gets a case of its
/// own.
std::string junit_xml(const std::string& suite, std::vector<TestRow> rows,
                      const Findings& findings);

}  // namespace kernelproof

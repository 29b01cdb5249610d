#include "store/run/proof_record.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/fields.hpp"

namespace kernelproof {

WeakPoint weak_point(Weakness kind, const std::string& variant, const std::string& buffer,
                     const std::string& reason) {
  std::string name = to_json(kind).text();
  for (const std::string& part : {variant, buffer}) name += part.empty() ? "" : " " + part;
  return {name, kind, variant, reason};
}

std::vector<double> UnseenTimes::ratios() const {
  std::vector<double> all;
  for (std::size_t i = 0; i < std::min(usual_us.size(), new_us.size()); ++i) {
    const double ratio = (new_us[i] + stray_us) / (usual_us[i] + stray_us);
    if (!std::isnan(ratio)) all.push_back(ratio);
  }
  std::ranges::sort(all);
  return all;
}

double UnseenTimes::ratio() const {
  const std::vector<double> all = ratios();
  return all.empty() ? 1 : all[all.size() / 2];
}

bool UnseenTimes::is_clearly_slower() const {
  const std::vector<double> all = ratios();
  return all.size() >= least_pairs && ratio() >= slower_ratio &&
         all[all.size() / 4] >= std::sqrt(slower_ratio);
}

double FirstSight::ratio() const {
  if (first_us.size() < inputs || repeat_us.size() != first_us.size()) return 0;
  double least = INFINITY;
  for (std::size_t i = 0; i < first_us.size(); ++i)
    least = std::min(least, first_us[i] / repeat_us[i]);
  return least;
}

int ProofRecord::times_made(const std::string& check, const std::string& twin) const {
  return checks.contains(check) && checks.at(check).contains(twin) ? checks.at(check).at(twin) : 0;
}

void ProofRecord::add_weak(const WeakPoint& point) {
  if (std::ranges::count(weak, point.name, &WeakPoint::name) == 0) weak.push_back(point);
}

}  // namespace kernelproof

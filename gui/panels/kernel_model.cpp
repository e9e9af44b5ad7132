#include "gui/panels/kernel_model.h"

#include "engine/app/report/job_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

double kernel_figure(const KernelTotals& kernels, KernelColumn column) {
  switch (column) {
    case KernelColumn::Count: return static_cast<double>(kernels.count);
    case KernelColumn::Mean: return ratio(kernels.total, kernels.count);
    case KernelColumn::Longest: return static_cast<double>(kernels.longest);
    default: return static_cast<double>(kernels.total);
  }
}

constexpr std::size_t longest_kernel_label = 300;

}  // namespace

KernelListing list_kernels(KernelListing listing) {
  const KernelOrder& order = listing.order;
  const std::vector<KernelTotals>& all = listing.all();
  if (!listing.texts)
    listing.texts = std::make_shared<const std::vector<TextRow>>(
        kernel_rows(all, order.by_range ? "launched in the range" : "kernel"));
  const std::string wanted = lower(trim(order.filter));
  std::vector<std::pair<double, std::string>> keys(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!wanted.empty() && lower(all[i].name).find(wanted) == std::string::npos) continue;
    listing.rows.push_back(i);
    if (order.column == KernelColumn::Name) {
      keys[i].second =
          lower(order.by_range ? all[i].name : short_kernel_name(all[i].name, longest_kernel_label));
    } else {
      keys[i].first = kernel_figure(all[i], order.column);
    }
  }
  std::ranges::stable_sort(listing.rows, [&](std::size_t a, std::size_t b) {
    return order.descending ? keys[b] < keys[a] : keys[a] < keys[b];
  });
  return listing;
}

QString kernel_label(const std::string& name) {
  return qt_text(short_kernel_name(name, longest_kernel_label)).simplified();
}

QString kernel_tooltip(const std::string& name) {
  constexpr std::size_t longest = 1000;
  return plain_tooltip(breakable(qt_text(shortened(name, longest))));
}

void KernelModel::set_listing(KernelListing listing) {
  beginResetModel();
  listing_ = std::move(listing);
  endResetModel();
}

QVariant KernelModel::data(const QModelIndex& cell, int role) const {
  const KernelTotals& kernels = totals_at(cell.row());
  const std::string& text = (*listing_.texts)[listing_.rows[cell.row()] + 1][cell.column()];
  const bool is_name = static_cast<KernelColumn>(cell.column()) == KernelColumn::Name;
  switch (role) {
    case Qt::DisplayRole:
      return is_name && !listing_.order.by_range && !kernels.name.empty() ? kernel_label(text)
                                                                          : qt_text(text);
    case Qt::ToolTipRole: return is_name ? kernel_tooltip(text) : QVariant();
    case Qt::DecorationRole:
      return is_name ? theme().ink(kernels.is_communication ? LaneKind::Communication : LaneKind::Kernel)
                     : QVariant();
    case Qt::TextAlignmentRole: return headerData(cell.column(), Qt::Horizontal, role);
    case bar_role: return ratio(kernels.total, std::max<Nanoseconds>(1, listing_.all().front().total));
    default: return {};
  }
}

QVariant KernelModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || !listing_.texts) return {};
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>(Qt::AlignVCenter |
                            (kernel_alignment[section] == 'r' ? Qt::AlignRight : Qt::AlignLeft));
  if (role != Qt::DisplayRole) return {};
  QString title = qt_text(capitalized(listing_.texts->front()[section]));
  if (static_cast<KernelColumn>(section) == listing_.order.column)
    title += listing_.order.descending ? " ↓" : " ↑";
  return title;
}

}  // namespace copyscope

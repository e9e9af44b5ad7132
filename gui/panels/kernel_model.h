#pragma once

#include <QAbstractTableModel>

#include "engine/app/report/text_table.h"
#include "profiling/analysis/breakdown.h"

namespace copyscope {

/// In the order of kernel_rows.
enum class KernelColumn { Name, Count, Total, Share, Mean, Longest };
constexpr int kernel_column_count = 6;

/// What is asked of the table.
struct KernelOrder {
  bool by_range = false;
  KernelColumn column = KernelColumn::Total;
  bool descending = true;
  std::string filter{};  ///< A part of the name, in any letter case.
};

/// A run's kernels as the table lists them.
struct KernelListing {
  std::shared_ptr<const Breakdown> breakdown{};
  KernelOrder order{};
  std::shared_ptr<const std::vector<TextRow>> texts{};  ///< The headings, and then a row for each of `all`.
  std::vector<std::size_t> rows{};                      ///< Positions in `all`.

  const std::vector<KernelTotals>& all() const {
    return order.by_range ? breakdown->kernels.by_range : breakdown->kernels.by_name;
  }
};

/// Fills in `rows`, and `texts` if it lacks them. There may be 100,000 names, so it is for a Job.
KernelListing list_kernels(KernelListing listing);

/// A kernel's name for one line of a table, and for its tooltip. A template's name may run to pages.
QString kernel_label(const std::string& name);
QString kernel_tooltip(const std::string& name);

class KernelModel : public QAbstractTableModel {
 public:
  /// A row's time over that of the longest row, from 0 to 1.
  static constexpr int bar_role = Qt::UserRole;

  using QAbstractTableModel::QAbstractTableModel;

  void set_listing(KernelListing listing);
  const KernelListing& listing() const { return listing_; }
  const KernelTotals& totals_at(int row) const { return listing_.all()[listing_.rows[row]]; }

  int rowCount(const QModelIndex& parent = {}) const override {
    return parent.isValid() ? 0 : static_cast<int>(listing_.rows.size());
  }
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return kernel_column_count; }
  QVariant data(const QModelIndex& cell, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  KernelListing listing_;
};

}  // namespace copyscope

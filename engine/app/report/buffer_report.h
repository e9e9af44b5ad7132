// The table of buffers in words, for the terminal, the window and pictures.
#pragma once

#include "engine/app/report/text_table.h"
#include "profiling/analysis/buffer_table.h"

namespace copyscope {

/// What follows "Its bytes": "were on the GPU already". Empty for an effect that is not worth a remark.
std::string_view effect_text(UploadEffect effect);
/// "↑ same bytes", "smooth ×3"
std::string step_text(const LifeStep& step);

constexpr std::string_view buffer_alignment = "llrrrr";
/// With headings, and of no more than `most` buffers. A column that says nothing of any buffer is empty.
std::vector<TextRow> buffer_rows(const BufferTable& table, std::size_t most);
std::string life_heading(const BufferTable& table);
/// What the table shows or, if it is empty or lacks something, how to get that.
std::string buffer_outlook(const BufferTable& table, bool is_of_a_program);

/// The buffers with the most traffic. Empty where that is unknown.
std::string buffer_report(const BufferTable& table, bool is_of_a_program);

}  // namespace copyscope

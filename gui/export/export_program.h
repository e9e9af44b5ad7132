#pragma once

class QCommandLineParser;

namespace copyscope {

/// The options that `copyscope export` passes on.
void add_export_options(QCommandLineParser& arguments);

/// Draws and writes what they ask for. Throws an Error.
void export_from_arguments(const QCommandLineParser& arguments);

}  // namespace copyscope

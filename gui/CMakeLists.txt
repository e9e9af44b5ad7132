set(CMAKE_AUTOMOC ON)

copyscope_folder(theme PUBLIC Qt6::Widgets copyscope_report)
set(fonts Inter-Regular.otf Inter-SemiBold.otf)
list(TRANSFORM fonts PREPEND ${COPYSCOPE_FONT_DIR}/)
qt_add_resources(copyscope_theme fonts PREFIX /fonts BASE ${COPYSCOPE_FONT_DIR} FILES ${fonts})
qt_add_resources(copyscope_theme icons PREFIX /icons BASE ${PROJECT_SOURCE_DIR}/resources/packaging
                 FILES ${PROJECT_SOURCE_DIR}/resources/packaging/copyscope.svg)

copyscope_folder(state PUBLIC Qt6::Widgets copyscope_use_cases copyscope_report)
copyscope_folder(composer PUBLIC copyscope_state copyscope_theme)
copyscope_folder(timeline PUBLIC copyscope_state copyscope_theme QCustomPlotQt6::QCustomPlotQt6)
copyscope_folder(ranks PUBLIC copyscope_timeline)
copyscope_folder(charts PUBLIC copyscope_state copyscope_theme QCustomPlotQt6::QCustomPlotQt6)
copyscope_folder(panels PUBLIC copyscope_state copyscope_theme PRIVATE copyscope_formats)
copyscope_folder(export PUBLIC copyscope_timeline copyscope_ranks copyscope_charts PRIVATE Qt6::Svg)
copyscope_folder(app PUBLIC copyscope_composer copyscope_panels copyscope_export)
copyscope_program(copyscope-gui app)

// RapidCheck for GoogleTest, whose header it needs first and does not include.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#pragma once

namespace fabmark {

enum class LoopKind { cast, sum, prod, min, max };

}  // namespace fabmark

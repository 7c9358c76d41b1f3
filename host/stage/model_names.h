/* Compares the names that two reports give a model. */
#ifndef HOST_STAGE_MODEL_NAMES_H
#define HOST_STAGE_MODEL_NAMES_H

#include <signalbus/base.h>
#include <stdbool.h>

/* Whether they are equal but for a provider in front or a version behind, or one is empty. */
bool model_names_agree(sb_str a, sb_str b);

bool model_is_embedding(sb_str name);

#endif

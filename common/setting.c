#include "setting.h"

#include <stdlib.h>

const char *setting_text(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Not strcasecmp: in a Turkish locale, 'I' is not the capital of 'i'. */
static bool equals_in_any_case(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++) {
        int letter = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        if (letter != *lower_case)
            return false;
    }
    return *text == '\0';
}

bool setting_choice(const char *name, const char *const choices[], size_t count, size_t *choice,
                    struct reason *why_not)
{
    const char *value = setting_text(name);
    if (!value)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (equals_in_any_case(value, choices[i])) {
            *choice = i;
            return true;
        }
    }
    reason_set(why_not, "%s=%.100s is not one of: %s", name, value, choices[0]);
    for (size_t i = 1; i < count; i++)
        reason_set(why_not, "%s, %s", why_not->text, choices[i]);
    return FAIL(why_not, "%s; using %s", why_not->text, choices[*choice]);
}

bool setting_switch(const char *name, bool *on, struct reason *why_not)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    size_t choice = *on;
    bool known = setting_choice(name, words, sizeof words / sizeof *words, &choice, why_not);
    *on = choice % 2;
    return known;
}

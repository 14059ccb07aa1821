"""Plain facts about a model, for rules, commands and reporters alike."""

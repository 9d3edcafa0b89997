"""The tools, one module for each area. Importing a module registers its tools."""

add_pytest(tools.roofline.limits.rule test_rule.py QUICK)
add_pytest(tools.roofline.limits.recorded test_recorded.py QUICK)
add_pytest(tools.roofline.limits.nests test_nests.py QUICK)

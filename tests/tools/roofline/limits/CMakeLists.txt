add_pytest(tools.roofline.limits.rule test_rule.py QUICK)

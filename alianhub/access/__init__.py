"""Who is acting, what they may do, and what they can open."""

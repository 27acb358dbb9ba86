"""Is one model really better than another, on the same items under the same conditions?"""
